// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "store.h"

static struct tg_island *islands(struct tg_store *store)
{
	return store->many ?: &store->one;
}

static u8 **slot(const struct tg_store *store, u64 page)
{
	return &store->pages[page & (store->slots - 1)];
}

/* The bytes from @at to the end of its page, or to @end. */
static u8 *piece(const struct tg_store *store, u64 at, u64 end, u32 *len)
{
	*len = min_t(u64, end - at, TG_PAGE - at % TG_PAGE);
	return *slot(store, at / TG_PAGE) + at % TG_PAGE;
}

static bool widen(struct tg_store *store, struct tg_memory *memory, u64 last_page)
{
	u64 first_page = store->floor / TG_PAGE;
	u32 slots = store->slots ?: 4;
	u8 **pages;

	while (last_page - first_page >= slots)
		slots *= 2;
	if (slots == store->slots)
		return true;
	pages = tg_take(memory, slots * sizeof(*pages));
	if (!pages)
		return false;
	for (u64 page = first_page; page < first_page + store->slots; page++)
		pages[page & (slots - 1)] = *slot(store, page);
	tg_give(memory, store->pages, store->slots * sizeof(*pages));
	store->pages = pages;
	store->slots = slots;
	return true;
}

static bool reserve_pages(struct tg_store *store, struct tg_memory *memory, u64 at, u64 end)
{
	if (end - store->floor > TG_STORE_SPAN || !widen(store, memory, (end - 1) / TG_PAGE))
		return false;
	for (u64 page = at / TG_PAGE; page <= (end - 1) / TG_PAGE; page++) {
		u8 **held = slot(store, page);

		if (!*held)
			*held = tg_take_page(memory);
		if (!*held)
			return false;
	}
	return true;
}

static bool reserve_island(struct tg_store *store, struct tg_memory *memory)
{
	if (store->many || !store->islands)
		return store->islands < TG_MAX_ISLANDS;
	store->many = tg_take_page(memory);
	if (store->many)
		store->many[0] = store->one;
	return store->many;
}

static void write_new(struct tg_store *store, u64 at, u64 end, const u8 *data)
{
	for (u32 len; at < end; at += len, data += len) {
		u8 *kept = piece(store, at, end, &len);

		memcpy(kept, data, len);
	}
}

static void restore_old(struct tg_store *store, u64 at, u64 end, u8 *data, u64 *last_conflict)
{
	for (u32 len; at < end; at += len, data += len) {
		const u8 *kept = piece(store, at, end, &len);
		u32 last = len;

		if (!memcmp(kept, data, len))
			continue;
		while (kept[last - 1] == data[last - 1])
			last--;
		*last_conflict = at + last;
		memcpy(data, kept, len);
	}
}

bool tg_store_add(struct tg_store *store, struct tg_memory *memory, u64 at, u8 *data, u32 len,
		  struct tg_stored *result)
{
	struct tg_island *list = islands(store);
	u64 end = at + len, done = at;
	u32 first = 0, past;

	while (first < store->islands && list[first].end < at)
		first++;
	for (past = first; past < store->islands && list[past].start <= end;)
		past++;
	if (!reserve_pages(store, memory, at, end) ||
	    (first == past && !reserve_island(store, memory)))
		return false;

	list = islands(store);
	*result = (struct tg_stored){ .around = { at, end } };
	for (u32 i = first; i < past; i++) {
		u64 from = max_t(u64, list[i].start, at), to = min_t(u64, list[i].end, end);

		result->fresh |= done < from;
		write_new(store, done, from, data + (done - at));
		restore_old(store, from, to, data + (from - at), &result->last_conflict);
		done = to;
		result->around.start = min_t(u64, result->around.start, list[i].start);
		result->around.end = max_t(u64, result->around.end, list[i].end);
	}
	result->fresh |= done < end;
	write_new(store, done, end, data + (done - at));

	memmove(list + first + 1, list + past, (store->islands - past) * sizeof(*list));
	store->islands += 1 - (past - first);
	list[first] = result->around;
	return true;
}

void tg_store_read(const struct tg_store *store, u64 at, u8 *out, u32 len)
{
	u64 end = at + len;

	for (; at < end; at += len, out += len) {
		const u8 *kept = piece(store, at, end, &len);

		memcpy(out, kept, len);
	}
}

void tg_store_raise_floor(struct tg_store *store, struct tg_memory *memory, u64 floor)
{
	struct tg_island *list = islands(store);
	u64 first_page = store->floor / TG_PAGE;
	u32 gone = 0;

	if (floor <= store->floor)
		return;
	for (u64 page = first_page; page < floor / TG_PAGE && page < first_page + store->slots;
	     page++) {
		tg_give_page(memory, *slot(store, page));
		*slot(store, page) = NULL;
	}
	store->floor = floor;
	while (gone < store->islands && list[gone].end <= floor)
		gone++;
	store->islands -= gone;
	if (gone)
		memmove(list, list + gone, store->islands * sizeof(*list));
	if (store->islands)
		list->start = max_t(u64, list->start, floor);
}

void tg_store_clear(struct tg_store *store, struct tg_memory *memory)
{
	for (u32 i = 0; i < store->slots; i++)
		tg_give_page(memory, store->pages[i]);
	tg_give(memory, store->pages, store->slots * sizeof(*store->pages));
	tg_give_page(memory, store->many);
	*store = (struct tg_store){ .floor = store->floor };
}
