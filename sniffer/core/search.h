/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finding text in a payload. */
#pragma once

#include "image.h"

/* @text is in lower case if @nocase. */
static inline bool tg_same(const u8 *data, const u8 *text, u32 len, bool nocase)
{
	u32 i = 0;

	for (; i + 8 <= len; i += 8) {
		u64 word = *(const tg_any64 *)(data + i);

		if ((nocase ? tg_lower64(word) : word) != *(const tg_any64 *)(text + i))
			return false;
	}
	for (; i < len; i++)
		if ((nocase ? tg_lower(data[i]) : data[i]) != text[i])
			return false;
	return true;
}

/* The first place of @text in @data, or NULL. */
const u8 *tg_find(const u8 *data, u32 size, const u8 *text, u32 len, bool nocase);

/* A search for many literals at once. */
struct tg_scan {
	const struct tg_image *image;
	/* A literal is skipped while its stamp equals either of the two numbers below. */
	u64 *stamps;
	u64 number;    /* of this search, for literals that it has found already */
	u64 direction; /* of this flow, for literals whose rules cannot match in it */
	/* No literal that is still to be reported ends before @at. Returning true ends the search.
	 */
	bool (*found)(struct tg_scan *scan, u32 id, u32 at);
};

static inline bool tg_scan_skips(const struct tg_scan *scan, u32 id)
{
	return scan->stamps[id] == scan->number || scan->stamps[id] == scan->direction;
}

/* Reports each of the prefilter's literals that occurs in @data. */
void tg_scan_grams(struct tg_scan *scan, const struct tg_prefilter *prefilter, const u8 *data,
		   u32 len);
