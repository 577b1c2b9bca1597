/*
 * libFuzzer: any bytes as the two directions of one connection, for the application parsers. The
 * rules are in $FUZZ_RULES. The first byte sets the memory limit, and the second chooses between
 * TCP and UDP. Each piece of data follows two bytes: one bit for its direction, and its length.
 */
#include "cli/cli.h"

#include <endian.h>

#define HEADERS 40
#define MAX_PIECE 0x7fff

static struct tg_ruleset set;
static struct tg_detector detector;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static char *files[2];

	files[0] = getenv("FUZZ_RULES");
	if (!tg_ruleset_load(&set, &(struct tg_input){ .files = files }))
		abort();
	tg_detector_open(&detector, &set, 0);
	return 0;
}

static void send_piece(struct tg_worker *worker, u8 proto, bool side, u32 *sent, const u8 *data,
		       u32 len)
{
	u32 size = (proto == TG_TCP ? HEADERS : 28) + len;
	u8 *buffer = calloc(1, HEADERS + len + 2 * TG_MARGIN), *packet = buffer + TG_MARGIN;
	const u32 words[] = {
		0x45000000 | size,
		0,
		0x40000000 | proto << 16,
		1 + side,
		2 - side,
		side ? 53 << 16 | 40000 : 40000u << 16 | 53,
		proto == TG_TCP ? sent[side] : (8 + len) << 16,
		sent[!side],
		0x50100000,
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		((tg_any32 *)packet)[i] = htobe32(words[i]);
	memcpy(packet + size - len, data, len);
	sent[side] += len;
	tg_judge(worker, packet, size, 0, 1);
	free(buffer);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct tg_worker *worker;
	u32 sent[2] = { 0 };

	if (size < 2)
		return 0;
	tg_detector_reset(&detector, 128 * data[0] * data[0], 1);
	worker = tg_detector_worker(&detector, NULL);
	for (size_t at = 2; at + 2 < size;) {
		u32 len = min_t(size_t, tg_be16(data + at) & MAX_PIECE, size - at - 2);

		send_piece(worker, data[1] & 1 ? TG_UDP : TG_TCP, data[at] >> 7, sent,
			   data + at + 2, len);
		at += 2 + len;
	}
	tg_detector_retire(worker);
	return 0;
}
