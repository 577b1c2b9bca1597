/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Where a thread keeps the values of one message's buffers while it matches rules against them.
 * A value is either a view of bytes that a parser holds, or is written here piece by piece.
 */
#pragma once

#include "bytes.h"

#define TG_MAX_VALUES 16384
#define TG_VALUE_BYTES (8u << 20)

struct tg_values {
	u32 count;
	u32 start, end;	 /* of the value that is being written */
	bool overflowed; /* so some value is missing or cut short */
	struct tg_view items[TG_MAX_VALUES];
	u8 bytes[TG_VALUE_BYTES];
};

void tg_values_reset(struct tg_values *values);
/* Adds nothing if the view's data is NULL. */
void tg_add_value(struct tg_values *values, struct tg_view value);

static inline void tg_put_byte(struct tg_values *values, u8 byte)
{
	if (likely(values->end < TG_VALUE_BYTES))
		values->bytes[values->end++] = byte;
	else
		values->overflowed = true;
}

void tg_put(struct tg_values *values, struct tg_view piece);
void tg_put_text(struct tg_values *values, const char *text);
/* Two of the 16 @digits for each byte, with @separator between bytes. */
void tg_put_hex(struct tg_values *values, struct tg_view bytes, const char *digits,
		const char *separator);
/* Ends what has been put so far, and returns it without adding it. */
struct tg_view tg_take_written(struct tg_values *values);

static inline void tg_add_written(struct tg_values *values)
{
	tg_add_value(values, tg_take_written(values));
}

#define TG_LOWER_HEX "0123456789abcdef"
#define TG_UPPER_HEX "0123456789ABCDEF"
