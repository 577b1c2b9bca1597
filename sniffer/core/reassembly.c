// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "reassembly.h"

static struct tg_interval *intervals(struct tg_reassembly *reassembly)
{
	return reassembly->many ?: &reassembly->one;
}

static u8 **slot(const struct tg_reassembly *reassembly, u64 page)
{
	return &reassembly->pages[page & (reassembly->slots - 1)];
}

/* The bytes from @at to the end of its page, or to @end. */
static u8 *piece(const struct tg_reassembly *reassembly, u64 at, u64 end, u32 *len)
{
	*len = min_t(u64, end - at, TG_PAGE - at % TG_PAGE);
	return *slot(reassembly, at / TG_PAGE) + at % TG_PAGE;
}

static bool widen(struct tg_reassembly *reassembly, struct tg_memory *memory, u64 last_page)
{
	u64 first_page = reassembly->floor / TG_PAGE;
	u32 slots = reassembly->slots ?: 4;
	u8 **pages;

	while (last_page - first_page >= slots)
		slots *= 2;
	if (slots == reassembly->slots)
		return true;
	pages = tg_take(memory, slots * sizeof(*pages));
	if (!pages)
		return false;
	for (u64 page = first_page; page < first_page + reassembly->slots; page++)
		pages[page & (slots - 1)] = *slot(reassembly, page);
	tg_give(memory, reassembly->pages, reassembly->slots * sizeof(*pages));
	reassembly->pages = pages;
	reassembly->slots = slots;
	return true;
}

static bool reserve_pages(struct tg_reassembly *reassembly, struct tg_memory *memory, u64 at,
			  u64 end)
{
	if (end - reassembly->floor > TG_REASSEMBLY_SPAN ||
	    !widen(reassembly, memory, (end - 1) / TG_PAGE))
		return false;
	for (u64 page = at / TG_PAGE; page <= (end - 1) / TG_PAGE; page++) {
		u8 **held = slot(reassembly, page);

		if (!*held)
			*held = tg_take_page(memory);
		if (!*held)
			return false;
	}
	return true;
}

static bool reserve_interval(struct tg_reassembly *reassembly, struct tg_memory *memory)
{
	if (reassembly->many || !reassembly->intervals)
		return reassembly->intervals < TG_MAX_INTERVALS;
	reassembly->many = tg_take_page(memory);
	if (reassembly->many)
		reassembly->many[0] = reassembly->one;
	return reassembly->many;
}

static void write_new(struct tg_reassembly *reassembly, u64 at, u64 end, const u8 *data)
{
	for (u32 len; at < end; at += len, data += len) {
		u8 *kept = piece(reassembly, at, end, &len);

		memcpy(kept, data, len);
	}
}

static void restore_old(struct tg_reassembly *reassembly, u64 at, u64 end, u8 *data,
			u64 *last_conflict)
{
	for (u32 len; at < end; at += len, data += len) {
		const u8 *kept = piece(reassembly, at, end, &len);
		u32 last = len;

		if (!memcmp(kept, data, len))
			continue;
		while (kept[last - 1] == data[last - 1])
			last--;
		*last_conflict = at + last;
		memcpy(data, kept, len);
	}
}

bool tg_reassembly_add(struct tg_reassembly *reassembly, struct tg_memory *memory, u64 at, u8 *data,
		       u32 len, struct tg_added *result)
{
	struct tg_interval *list = intervals(reassembly);
	u64 end = at + len, done = at;
	u32 first = 0, past;

	while (first < reassembly->intervals && list[first].end < at)
		first++;
	for (past = first; past < reassembly->intervals && list[past].start <= end;)
		past++;
	if (!reserve_pages(reassembly, memory, at, end) ||
	    (first == past && !reserve_interval(reassembly, memory)))
		return false;

	list = intervals(reassembly);
	*result = (struct tg_added){ .around = { at, end } };
	for (u32 i = first; i < past; i++) {
		u64 from = max_t(u64, list[i].start, at), to = min_t(u64, list[i].end, end);

		result->fresh |= done < from;
		write_new(reassembly, done, from, data + (done - at));
		restore_old(reassembly, from, to, data + (from - at), &result->last_conflict);
		done = to;
		result->around.start = min_t(u64, result->around.start, list[i].start);
		result->around.end = max_t(u64, result->around.end, list[i].end);
	}
	result->fresh |= done < end;
	write_new(reassembly, done, end, data + (done - at));

	memmove(list + first + 1, list + past, (reassembly->intervals - past) * sizeof(*list));
	reassembly->intervals += 1 - (past - first);
	list[first] = result->around;
	return true;
}

void tg_reassembly_read(const struct tg_reassembly *reassembly, u64 at, u8 *out, u32 len)
{
	u64 end = at + len;

	for (; at < end; at += len, out += len) {
		const u8 *kept = piece(reassembly, at, end, &len);

		memcpy(out, kept, len);
	}
}

const u8 *tg_reassembly_peek(const struct tg_reassembly *reassembly, u64 at, u32 *len)
{
	const struct tg_interval *list = reassembly->many ?: &reassembly->one;

	for (u32 i = 0; i < reassembly->intervals; i++)
		if (list[i].start <= at && at < list[i].end)
			return piece(reassembly, at, list[i].end, len);
	*len = 0;
	return NULL;
}

void tg_reassembly_raise_floor(struct tg_reassembly *reassembly, struct tg_memory *memory,
			       u64 floor)
{
	struct tg_interval *list = intervals(reassembly);
	u64 first_page = reassembly->floor / TG_PAGE;
	u32 gone = 0;

	if (floor <= reassembly->floor)
		return;
	for (u64 page = first_page; page < floor / TG_PAGE && page < first_page + reassembly->slots;
	     page++) {
		tg_give_page(memory, *slot(reassembly, page));
		*slot(reassembly, page) = NULL;
	}
	reassembly->floor = floor;
	while (gone < reassembly->intervals && list[gone].end <= floor)
		gone++;
	reassembly->intervals -= gone;
	if (gone)
		memmove(list, list + gone, reassembly->intervals * sizeof(*list));
	if (reassembly->intervals)
		list->start = max_t(u64, list->start, floor);
}

void tg_reassembly_clear(struct tg_reassembly *reassembly, struct tg_memory *memory)
{
	for (u32 i = 0; i < reassembly->slots; i++)
		tg_give_page(memory, reassembly->pages[i]);
	tg_give(memory, reassembly->pages, reassembly->slots * sizeof(*reassembly->pages));
	tg_give_page(memory, reassembly->many);
	*reassembly = (struct tg_reassembly){ .floor = reassembly->floor };
}
