#pragma once

#include <err.h>
#include <stdlib.h>

/* Zeroed memory. Running out of it ends the program. */
static inline void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

/* For a system call that has no reason to fail. */
static inline int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}
