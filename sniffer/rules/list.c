// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *tg_must(void *allocation)
{
	if (!allocation) {
		fputs("error: out of memory\n", stderr);
		exit(1);
	}
	return allocation;
}

void *tg_grow(void *items_pointer, size_t size, size_t *count, size_t *room, size_t more)
{
	char *items;

	memcpy(&items, items_pointer, sizeof(items));
	if (!items || *count + more > *room) {
		*room = 2 * (*count + more) + 1;
		items = tg_must(reallocarray(items, *room, size));
		memcpy(items_pointer, &items, sizeof(items));
	}
	*count += more;
	return memset(items + (*count - more) * size, 0, more * size);
}
