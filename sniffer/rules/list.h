/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A growing array, for start-up only: running out of memory ends the program. */
#pragma once

#include <stddef.h>

#define tg_list(type)               \
	struct {                    \
		type *items;        \
		size_t count, room; \
	}

/* Adds @n zeroed items and returns the first. Earlier pointers into the list become invalid. */
#define tg_extend(list, n)                                                                        \
	((__typeof__(&*(list).items))tg_grow(&(list).items, sizeof(*(list).items), &(list).count, \
					     &(list).room, (n)))
#define tg_push(list) tg_extend(list, 1)
#define tg_each(item, list)                                  \
	for (__typeof__(&*(list).items) item = (list).items; \
	     item && item < (list).items + (list).count; item++)

void *tg_grow(void *items_pointer, size_t size, size_t *count, size_t *room, size_t more);
/* Returns @allocation unless it is NULL. */
void *tg_must(void *allocation);
