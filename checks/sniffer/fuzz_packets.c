/*
 * libFuzzer: any bytes as a series of packets, against the rules in $FUZZ_RULES. Each packet
 * follows two bytes of length, one of segment size and one of seconds to wait.
 */
#include "cli/cli.h"

static struct tg_ruleset set;
static struct tg_detector detector;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	if (!tg_ruleset_load(&set, getenv("FUZZ_RULES"), NULL,
			     getenv("FUZZ_KMOD") ? TG_KMOD : TG_SNIFFER))
		abort();
	tg_detector_open(&detector, &set, 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tg_worker *worker;
	u64 now = 1;

	/* So little memory that eviction and refusal are reached too. */
	tg_engine_free(detector.engine);
	detector.engine = tg_engine_new(detector.image, 6 * TG_PAGE, 1);
	worker = tg_detector_worker(&detector);
	while (size > 4) {
		u32 len = min_t(size_t, tg_be16(data), size - 4);
		u8 *buffer = malloc(len + 2 * TG_MARGIN);

		now += data[3] * data[3] * TG_SECOND;
		tg_judge(worker, memcpy(buffer + TG_MARGIN, data + 4, len), len,
			 data[2] == 255 ? TG_SEGMENTS_BY_MSS : data[2], now);
		if (detector.engine->budget.used > detector.engine->budget.limit)
			abort();
		free(buffer);
		data += 4 + len;
		size -= 4 + len;
	}
	tg_detector_retire(worker);
	return 0;
}
