// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "memory.h"

#define MAX_SPARES 1024

static void *charge(struct tg_budget *budget, size_t size)
{
	void *item = NULL;

	if (__atomic_add_fetch(&budget->used, size, __ATOMIC_RELAXED) <= budget->limit)
		item = tg_small_alloc(size);
	if (!item)
		__atomic_sub_fetch(&budget->used, size, __ATOMIC_RELAXED);
	return item;
}

void *tg_take(struct tg_memory *memory, size_t size)
{
	void *item = charge(memory->budget, size);

	if (!item && memory->spares) {
		tg_give_spares(memory);
		item = charge(memory->budget, size);
	}
	return item ? memset(item, 0, size) : NULL;
}

void tg_give(struct tg_memory *memory, void *item, size_t size)
{
	if (!item)
		return;
	tg_small_free(item);
	__atomic_sub_fetch(&memory->budget->used, size, __ATOMIC_RELAXED);
}

void *tg_take_page(struct tg_memory *memory)
{
	void **page = memory->spare;

	if (!page)
		return charge(memory->budget, TG_PAGE);
	memory->spare = *page;
	memory->spares--;
	return page;
}

void tg_give_page(struct tg_memory *memory, void *page)
{
	if (!page || memory->spares == MAX_SPARES) {
		tg_give(memory, page, TG_PAGE);
		return;
	}
	*(void **)page = memory->spare;
	memory->spare = page;
	memory->spares++;
}

void tg_give_spares(struct tg_memory *memory)
{
	while (memory->spares)
		tg_give(memory, tg_take_page(memory), TG_PAGE);
}
