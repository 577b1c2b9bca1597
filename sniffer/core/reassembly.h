/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A reassembly buffer for TCP streams and IP datagrams. The first copy of a byte wins. */
#pragma once

#include "memory.h"

#define TG_REASSEMBLY_SPAN (32u << 20)
#define TG_MAX_INTERVALS (TG_PAGE / sizeof(struct tg_interval))

struct tg_interval {
	u64 start, end;
};

/* The intervals say which bytes have arrived. A zeroed buffer is empty. */
struct tg_reassembly {
	u64 floor;		  /* nothing below it is kept */
	u8 **pages;		  /* a ring, indexed by page number */
	struct tg_interval *many; /* replaces @one once there is a gap */
	struct tg_interval one;
	u32 slots, intervals;
};

struct tg_added {
	struct tg_interval around; /* the unbroken run that now holds the bytes */
	u64 last_conflict; /* just past the last byte that differed from the first copy, or 0 */
	bool fresh;	   /* some byte was new */
};

/*
 * Adds @len bytes at @at, which is not below the floor, and overwrites those in @data that differ
 * from an earlier copy. False if there is no room, in which case nothing was added.
 */
bool tg_reassembly_add(struct tg_reassembly *reassembly, struct tg_memory *memory, u64 at, u8 *data,
		       u32 len, struct tg_added *result);
void tg_reassembly_read(const struct tg_reassembly *reassembly, u64 at, u8 *out, u32 len);
/* The bytes from @at on, up to a gap or the end of a page. *@len is 0 if there are none. */
const u8 *tg_reassembly_peek(const struct tg_reassembly *reassembly, u64 at, u32 *len);
void tg_reassembly_raise_floor(struct tg_reassembly *reassembly, struct tg_memory *memory,
			       u64 floor);
/* Frees everything but the floor. */
void tg_reassembly_clear(struct tg_reassembly *reassembly, struct tg_memory *memory);
