/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Bytes that arrive in any order, for TCP streams and IP datagrams. The first copy of a byte wins.
 */
#pragma once

#include "memory.h"

#define TG_STORE_SPAN (32u << 20)
#define TG_MAX_ISLANDS (TG_PAGE / sizeof(struct tg_island))

struct tg_island {
	u64 start, end;
};

/* All zero is empty. */
struct tg_store {
	u64 floor;		/* nothing below it is kept */
	u8 **pages;		/* a ring, indexed by page number */
	struct tg_island *many; /* takes the place of @one at the first gap */
	struct tg_island one;
	u32 slots, islands;
};

struct tg_stored {
	struct tg_island around; /* the unbroken run that now holds the bytes */
	u64 last_conflict; /* just past the last byte that differed from the first copy, or 0 */
	bool fresh;	   /* some byte was new */
};

/*
 * Adds @len bytes at @at, which is not below the floor, and overwrites those in @data that differ
 * from an earlier copy. False if there is no room, in which case nothing was added.
 */
bool tg_store_add(struct tg_store *store, struct tg_memory *memory, u64 at, u8 *data, u32 len,
		  struct tg_stored *result);
void tg_store_read(const struct tg_store *store, u64 at, u8 *out, u32 len);
void tg_store_raise_floor(struct tg_store *store, struct tg_memory *memory, u64 floor);
/* Frees everything but the floor. */
void tg_store_clear(struct tg_store *store, struct tg_memory *memory);
