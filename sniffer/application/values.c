// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "values.h"

void tg_values_reset(struct tg_values *values)
{
	values->count = values->start = values->end = 0;
	values->overflowed = false;
}

void tg_add_value(struct tg_values *values, struct tg_view value)
{
	if (values->count == TG_MAX_VALUES)
		values->overflowed = true;
	else if (value.data)
		values->items[values->count++] = value;
}

void tg_put(struct tg_values *values, struct tg_view piece)
{
	if (piece.len > TG_VALUE_BYTES - values->end) {
		values->overflowed = true;
	} else if (piece.len) {
		memcpy(values->bytes + values->end, piece.data, piece.len);
		values->end += piece.len;
	}
}

void tg_put_text(struct tg_values *values, const char *text)
{
	while (*text)
		tg_put_byte(values, *text++);
}

void tg_put_hex(struct tg_values *values, struct tg_view bytes, const char *digits,
		const char *separator)
{
	for (u32 i = 0; i < bytes.len; i++) {
		if (i)
			tg_put_text(values, separator);
		tg_put_byte(values, digits[bytes.data[i] >> 4]);
		tg_put_byte(values, digits[bytes.data[i] & 15]);
	}
}

struct tg_view tg_take_written(struct tg_values *values)
{
	struct tg_view written = { values->bytes + values->start, values->end - values->start };

	values->start = values->end;
	return written;
}
