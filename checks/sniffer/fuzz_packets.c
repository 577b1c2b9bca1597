/*
 * libFuzzer: any bytes as a series of packets, against the rules in $FUZZ_RULES. The first byte
 * sets the memory limit. Each packet follows two bytes of length, one of segment size and one that
 * moves the clock.
 */
#include "cli/cli.h"

static struct tg_ruleset set;
static struct tg_detector detector;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static char *files[2];
	struct tg_input input = { files, .target = getenv("FUZZ_KMOD") ? TG_KMOD : TG_SNIFFER };

	files[0] = getenv("FUZZ_RULES");
	if (!tg_ruleset_load(&set, &input))
		abort();
	tg_detector_open(&detector, &set, 0);
	return 0;
}

/* Forward by up to 17 hours, or a minute back, as in a capture that was merged from two. */
static u64 moved(u64 now, u8 step)
{
	return step == 255 ? now - min_t(u64, now, 60 * TG_SECOND) : now + step * step * TG_SECOND;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* From nothing to 1 MB, so that each allocation gets its turn to fail. */
	size_t limit = size ? 16 * data[0] * data[0] : 0;
	struct tg_worker *worker;
	u64 now = 1;

	tg_detector_reset(&detector, limit, 1);
	worker = tg_detector_worker(&detector, NULL);
	for (size_t at = 1; at + 4 < size;) {
		const u8 *record = data + at;
		u32 len = min_t(size_t, tg_be16(record), size - at - 4);
		u8 *buffer = malloc(len + 2 * TG_MARGIN);

		now = moved(now, record[3]);
		tg_judge(worker, memcpy(buffer + TG_MARGIN, record + 4, len), len,
			 record[2] == 255 ? TG_SEGMENTS_BY_MSS : record[2], now);
		if (tg_engine_memory_used(detector.engine) > limit)
			abort();
		free(buffer);
		at += 4 + len;
	}
	tg_detector_retire(worker);
	return 0;
}
