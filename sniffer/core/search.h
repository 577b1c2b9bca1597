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

struct tg_worker;

/* Reports the image's literals in @data to tg_literal_found(), through the gram filter. */
void tg_scan_grams(struct tg_worker *worker, const u8 *data, u32 len);
