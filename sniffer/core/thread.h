/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What every stage needs of the thread, or in the kernel the CPU, that runs it. */
#pragma once

#include "counters.h"
#include "memory.h"

struct tg_thread {
	struct tg_memory memory;
	struct tg_counters counters;
	u64 now;
};
