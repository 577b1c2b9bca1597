/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A prefilter that needs no vector registers. Each literal is known by four of its bytes, its gram.
 * A bitmap holds that gram and the one a byte further on, so a scan need only test every second
 * place. The same hash names the bucket of literals to compare.
 */
#pragma once

#include "image.h"

/* Setting bit 5 folds case. It also merges some other bytes, which the full comparison tells apart.
 */
TG_INLINE u32 tg_gram(const u8 *at)
{
	return *(const tg_any32 *)at | 0x20202020;
}

TG_INLINE u32 tg_gram_bucket(u32 gram, u32 shift)
{
	return gram * 0x9e3779b1 >> shift;
}

/* Bit 0 of the result is the answer. Callers OR several together and branch once. */
TG_INLINE u32 tg_gram_test(const u32 *filter, u32 gram, u32 shift)
{
	return filter[tg_gram_bucket(gram, shift)] >> (gram & 31);
}

/* Whether a literal's gram may start at any of the next @count places. */
TG_INLINE bool tg_gram_any(const u32 *filter, const u8 *data, int count, u32 shift)
{
	u32 any = 0;

#pragma GCC unroll 16
	for (int i = 1; i < count; i += 2) {
		any |= tg_gram_test(filter, tg_gram(data + i), shift);
		/* Otherwise compilers hoist the loads and run out of registers. */
		asm volatile("" : "+r"(any)::"memory");
	}
	return any & 1;
}

/* Like tg_gram_any(), with a bit for each place. It has fewer false hits, since it tests both
 * grams. */
TG_INLINE u32 tg_gram_places(const u32 *filter, const u8 *data, int count, u32 shift)
{
	u32 known = 0;

#pragma GCC unroll 17
	for (int i = 0; i <= count; i++) {
		known |= (tg_gram_test(filter, tg_gram(data + i), shift) & 1) << i;
		asm volatile("" : "+r"(known)::"memory");
	}
	return known & known >> 1;
}
