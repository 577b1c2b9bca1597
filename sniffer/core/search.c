// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "search.h"
#include "gram.h"

#define GROUP 16 /* places that the gram filter tests before it branches */

/* places() marks each of the next LANES places at which two given bytes both fit. */
#ifdef __SSE2__
#include <emmintrin.h>

#define LANES 16
#define LANE_BITS 1

TG_INLINE __m128i equal(const u8 *at, u8 byte, u8 fold)
{
	return _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at) | _mm_set1_epi8(fold),
			      _mm_set1_epi8(byte | fold));
}

TG_INLINE u64 places(const u8 *at, u8 first, u32 gap, u8 last, u8 fold)
{
	return _mm_movemask_epi8(equal(at, first, fold) & equal(at + gap, last, fold));
}
#else
#define LANES 8
#define LANE_BITS 8

TG_INLINE u64 places(const u8 *at, u8 first, u32 gap, u8 last, u8 fold)
{
	const u64 ones = 0x0101010101010101;
	u64 differs = ((*(const tg_any64 *)at | fold * ones) ^ (first | fold) * ones) |
		      ((*(const tg_any64 *)(at + gap) | fold * ones) ^ (last | fold) * ones);

	return (differs - ones) & ~differs & 0x80 * ones;
}
#endif

const u8 *tg_find(const u8 *data, u32 size, const u8 *text, u32 len, bool nocase)
{
	u8 first = text[0], last = text[len - 1], fold = nocase ? 0x20 : 0;
	size_t at = 0;

	for (; at + len - 1 + LANES <= size; at += LANES)
		for (u64 hits = places(data + at, first, len - 1, last, fold); hits;
		     hits &= hits - 1) {
			const u8 *found = data + at + __builtin_ctzll(hits) / LANE_BITS;

			if (tg_same(found, text, len, nocase))
				return found;
		}
	for (; at + len <= size; at++)
		if ((data[at] | fold) == (first | fold) && tg_same(data + at, text, len, nocase))
			return data + at;
	return NULL;
}

/* Compares the literals whose gram is at @at. True ends the scan. */
static bool confirm(struct tg_scan *scan, const struct tg_prefilter *prefilter, const u8 *data,
		    u32 len, u32 at)
{
	const struct tg_image *image = scan->image;
	u32 gram = tg_gram(data + at);
	const u32 *bucket = tg_item(image, TG_BUCKETS, u32,
				    prefilter->buckets + tg_gram_bucket(gram, prefilter->shift));

	for (u32 id = bucket[0]; id < bucket[1]; id++) {
		const struct tg_literal *literal =
			tg_item(image, TG_LITERALS, struct tg_literal, id);
		u32 start = at - literal->gram_at;

		if (literal->gram != gram || at < literal->gram_at ||
		    start + literal->text.count > len || tg_scan_skips(scan, id))
			continue;
		if (tg_same(data + start, tg_item(image, TG_BYTES, u8, literal->text.first),
			    literal->text.count, literal->nocase) &&
		    scan->found(scan, id, at + TG_GRAM))
			return true;
	}
	return false;
}

/*
 * Padding and other short repeats hit the filter at every place. If a group and its surroundings
 * repeat those of the group before, it cannot hold a literal that has not been found yet. This
 * returns the first group from @at on that differs.
 */
static size_t skip_repeats(const u8 *data, u32 len, size_t at)
{
	size_t end = at - TG_MAX_LITERAL;

	if (at < TG_MAX_LITERAL + GROUP)
		return at;
	while (end + 8 <= len &&
	       *(const tg_any64 *)(data + end) == *(const tg_any64 *)(data + end - GROUP))
		end += 8;
	return end > at + TG_MAX_LITERAL ? (end - TG_MAX_LITERAL) / GROUP * GROUP : at;
}

void tg_scan_grams(struct tg_scan *scan, const struct tg_prefilter *prefilter, const u8 *data,
		   u32 len)
{
	const u32 *filter = tg_item(scan->image, TG_FILTER, u32, prefilter->filter);
	u32 shift = prefilter->shift;
	size_t at = 0;

	for (; at + GROUP + TG_GRAM <= len; at += GROUP) {
		u32 hits;

		if (likely(!tg_gram_any(filter, data + at, GROUP, shift)))
			continue;
		at = skip_repeats(data, len, at);
		for (hits = tg_gram_places(filter, data + at, GROUP, shift); hits; hits &= hits - 1)
			if (confirm(scan, prefilter, data, len, at + __builtin_ctz(hits)))
				return;
	}
	for (; at + TG_GRAM <= len; at++)
		if (tg_gram_test(filter, tg_gram(data + at), shift) & 1 &&
		    confirm(scan, prefilter, data, len, at))
			return;
}
