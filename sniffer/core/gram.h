/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The kernel shells' prefilter, which needs no vector registers. Each literal is known by four
 * of its bytes, its gram. A bitmap says which grams may belong to a literal, and the same hash
 * names the bucket of literals to compare.
 */
#pragma once

#include "image.h"

/* Setting bit 5 folds case, and a few other bytes with it. The comparison sorts those out. */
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
