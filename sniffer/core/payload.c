// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Each step starts from the cursor that the one
 * before it left. When a step fails, the search goes back to the last content or regex that can
 * match at another place.
 */
#include "payload.h"
#include "search.h"

/* Enough to try every place in a window against a few following steps. */
#define MAX_TRIES 16384
#define FAR (1LL << 40)

struct attempt {
	struct tg_matcher *matcher;
	const struct tg_step *step;
	const u8 *data;
	s64 len;
	bool growing;
	u32 cursor; /* in and out */
	u32 resume; /* where to search from; 0 on the first try, and after the last */
};

static s64 operand(const struct attempt *a, enum tg_operand which)
{
	s64 value = a->step->operand[which];

	return a->step->variables >> which & 1 ? (s64)a->matcher->extracted[value] : value;
}

/* An operand that is used as a place. Extracted values can be large enough to overflow. */
static s64 distance(const struct attempt *a, enum tg_operand which)
{
	s64 value = operand(a, which);

	return a->step->variables >> which & 1 ? (s64)min_t(u64, value, FAR) : value;
}

static s64 place(const struct attempt *a)
{
	return (a->step->flags & TG_RELATIVE ? a->cursor : 0) + distance(a, TG_OFFSET);
}

static bool content(struct attempt *a)
{
	const struct tg_step *step = a->step;
	s64 start = place(a), end = a->len, len = step->text.count;
	const u8 *found = NULL;

	/* As in Suricata, a limit that falls before the buffer's start is no limit. */
	if (step->flags & TG_BOUNDED && start + distance(a, TG_SIZE) >= 0)
		end = min_t(s64, end, start + distance(a, TG_SIZE));
	start = max_t(s64, start, a->resume);
	if (step->flags & TG_AT_END)
		start = max_t(s64, start, a->len - len);
	if (start + len <= end)
		found = tg_find(a->data + start, end - start,
				tg_item(a->matcher->image, TG_BYTES, u8, step->text.first), len,
				step->flags & TG_NOCASE);
	if (step->flags & TG_NEGATED)
		return !found;
	if (!found)
		return false;
	a->resume = found - a->data + 1;
	a->cursor = found - a->data + len;
	return true;
}

static enum tg_answer regex(struct attempt *a)
{
	u32 base = a->step->flags & TG_RELATIVE ? a->cursor : 0;
	enum tg_answer answer;
	struct tg_span match;

	if (a->resume > a->len)
		return TG_NO;
	answer = a->matcher->hooks->regex(a->matcher->hooks->context, a->step->text.first,
					  a->data + base, a->len - base,
					  a->resume ? a->resume - base : 0, &match);
	if (answer == TG_GAVE_UP)
		return answer;
	if (a->step->flags & TG_NEGATED)
		return answer == TG_NO;
	if (answer == TG_YES) {
		a->resume = base + match.first + 1;
		a->cursor = base + match.first + match.count;
	}
	return answer;
}

static bool is_data_at(const struct attempt *a)
{
	/* Suricata counts a relative place from 1 and an absolute one from 0. */
	bool present = place(a) + !(a->step->flags & TG_RELATIVE) <= a->len;

	return present != !!(a->step->flags & TG_NEGATED);
}

static u32 digit(u8 c)
{
	c = tg_lower(c);
	if (c >= '0' && c <= '9')
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

/* strtoull(), which the kernel lacks for text without a terminating zero. Returns the bytes used,
 * or 0. */
static u32 read_digits(const u8 *text, u32 len, u32 base, u64 *value)
{
	bool negative = false;
	u32 at = 0, first;

	while (at < len && (text[at] == ' ' || (text[at] >= '\t' && text[at] <= '\r')))
		at++;
	if (at < len && (text[at] == '-' || text[at] == '+'))
		negative = text[at++] == '-';
	if ((base == 16 || !base) && at + 2 < len && text[at] == '0' &&
	    tg_lower(text[at + 1]) == 'x' && digit(text[at + 2]) < 16) {
		at += 2;
		base = 16;
	}
	if (!base)
		base = at < len && text[at] == '0' ? 8 : 10;
	for (first = at; at < len && digit(text[at]) < base; at++)
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit(text[at]), value))
			return 0;
	if (negative)
		*value = -*value;
	return at > first ? at : 0;
}

/* Reads the number of a byte_* keyword, and gives the place after it. */
static bool read_number(const struct attempt *a, u64 *value, s64 *after)
{
	s64 at = place(a), size = distance(a, TG_SIZE);
	u16 flags = a->step->flags;

	*value = 0;
	if (at < 0 || size < 0 || at + size > a->len || size > (flags & TG_TEXT ? 23 : 8))
		return false;
	if (flags & TG_TEXT) {
		size = read_digits(a->data + at, size ?: min_t(s64, a->len - at, 23), a->step->base,
				   value);
		if (!size)
			return false;
	} else {
		for (s64 i = 0; i < size; i++)
			*value = *value << 8 | a->data[at + (flags & TG_LITTLE ? size - 1 - i : i)];
	}
	if (a->step->mask)
		*value = (*value & a->step->mask) >> __builtin_ctz(a->step->mask);
	*value *= a->step->multiplier;
	if (a->step->align)
		*value += -*value & (a->step->align - 1);
	*after = at + size;
	return true;
}

static bool byte_keyword(struct attempt *a)
{
	const struct tg_step *step = a->step;
	s64 after, target;
	u64 value;

	if (!read_number(a, &value, &after))
		return false;
	if (step->kind == TG_BYTE_TEST)
		return tg_compare(step->op, value, operand(a, TG_VALUE), 0) !=
		       !!(step->flags & TG_NEGATED);
	if (step->kind == TG_BYTE_EXTRACT) {
		a->matcher->extracted[step->target] = value;
		a->cursor = after;
		return true;
	}
	if (step->flags & (TG_FROM_START | TG_FROM_END))
		after = step->flags & TG_FROM_END ? a->len : 0;
	target = after + value + step->operand[TG_VALUE];
	a->cursor = max_t(s64, target, 0);
	return target <= a->len;
}

static bool size_test(const struct attempt *a)
{
	const struct tg_step *step = a->step;
	bool negated = step->flags & TG_NEGATED;

	/* Only a lower bound can be met before the buffer's end is known. */
	if (a->growing && step->op != (negated ? TG_LESS : TG_GREATER))
		return false;
	return tg_compare(step->op, a->len, step->operand[TG_VALUE], step->operand[TG_SIZE]) !=
	       negated;
}

/* Decodes base64, and makes the following steps match against the decoded bytes. */
static bool decode_base64(struct attempt *a)
{
	const struct tg_hooks *hooks = a->matcher->hooks;
	s64 start = place(a), size = operand(a, TG_SIZE);
	struct tg_view decoded;

	if (start >= a->len)
		return false;
	decoded = hooks->base64(hooks->context, a->data + start,
				min_t(s64, size ?: FAR, a->len - start));
	a->data = decoded.data;
	a->len = decoded.len;
	a->cursor = 0;
	a->growing = false;
	return decoded.len;
}

static enum tg_answer try_step(struct attempt *a)
{
	switch (a->step->kind) {
	case TG_CONTENT:
		return content(a);
	case TG_REGEX:
		return regex(a);
	case TG_IS_DATA_AT:
		return is_data_at(a);
	case TG_SIZE_TEST:
		return size_test(a);
	case TG_BASE64:
		return decode_base64(a);
	default:
		return byte_keyword(a);
	}
}

enum tg_answer tg_steps_match(struct tg_matcher *matcher, struct tg_span span, const u8 *data,
			      u32 len, bool growing)
{
	const struct tg_step *steps = tg_item(matcher->image, TG_STEPS, struct tg_step, span.first);
	struct attempt a = { .matcher = matcher, .data = data, .len = len, .growing = growing };
	u32 at = 0, first = 0; /* backtracking stops at the first step on the present data */

	for (u32 tries = 0; tries < MAX_TRIES; tries++) {
		enum tg_answer answer;

		a.step = &steps[at];
		matcher->trail[at].cursor = a.cursor;
		answer = try_step(&a);
		if (answer == TG_YES) {
			matcher->trail[at].resume = a.resume;
			a.resume = 0;
			if (a.step->kind == TG_BASE64)
				first = at + 1;
			if (++at == span.count)
				return TG_YES;
			continue;
		}
		if (answer == TG_GAVE_UP || a.step->flags & TG_FINAL)
			return answer;
		do {
			if (at-- == first)
				return TG_NO;
		} while (!matcher->trail[at].resume);
		a.cursor = matcher->trail[at].cursor;
		a.resume = matcher->trail[at].resume;
	}
	return TG_GAVE_UP;
}
