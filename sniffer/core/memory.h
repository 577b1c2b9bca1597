/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* One budget for everything that traffic can make the engine keep. */
#pragma once

#include "host.h"

#define TG_PAGE 2048

struct tg_budget {
	size_t used, limit;
};

/* One thread's access to the budget. It caches freed pages, so a steady flow allocates nothing. */
struct tg_memory {
	struct tg_budget *budget;
	void *spare;
	u32 spares;
};

/* Zeroed, or NULL when the budget is spent. */
void *tg_take(struct tg_memory *memory, size_t size);
void tg_give(struct tg_memory *memory, void *item, size_t size);
/* Not zeroed. */
void *tg_take_page(struct tg_memory *memory);
void tg_give_page(struct tg_memory *memory, void *page);
void tg_give_spares(struct tg_memory *memory);
