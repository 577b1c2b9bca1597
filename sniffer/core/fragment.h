/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Puts IP fragments together. */
#pragma once

#include "packet.h"
#include "thread.h"

#define TG_MAX_DATAGRAM 65535
#define TG_DATAGRAM_BUCKETS 1024

struct tg_fragments {
	tg_lock_t lock;
	u64 seed;
	u32 count, sweep;
	struct tg_datagram *buckets[TG_DATAGRAM_BUCKETS];
};

enum tg_assembly {
	TG_INCOMPLETE,
	TG_COMPLETE,
	TG_BLOCKED,  /* the datagram was complete earlier, and was dropped */
	TG_UNUSABLE, /* its fragments contradict each other, or there is no room for them */
};

void tg_fragments_init(struct tg_fragments *table, u64 seed);
void tg_fragments_clear(struct tg_fragments *table, struct tg_thread *thread);
/* If the fragment @p completes its datagram, that goes to @out, and @p then describes it. */
enum tg_assembly tg_fragment_add(struct tg_fragments *table, struct tg_thread *thread,
				 struct tg_packet *p, u8 *data, u8 *out);
/* Forgets a complete datagram if it was accepted, and otherwise keeps dropping its fragments. */
void tg_fragment_finish(struct tg_fragments *table, struct tg_thread *thread,
			const struct tg_packet *fragment, bool accepted);
