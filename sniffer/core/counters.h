/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What every shell counts, and the line of JSON that shows it. */
#pragma once

#include "types.h"

struct tg_counters {
	u64 packets;
	u64 bytes;   /* of payload, inspected */
	u64 dropped; /* packets, by a rule */
	u64 alerts;
	u64 uninspected; /* packets dropped because they could not be inspected */
	u64 undecided;	 /* times that a rule ran into a work limit */
};

#define TG_COUNTERS_FORMAT                                                   \
	"{\"packets\":%llu,\"bytes\":%llu,\"dropped\":%llu,\"alerts\":%llu," \
	"\"uninspected\":%llu,\"undecided\":%llu,\"rules_loaded\":%u}\n"
#define TG_COUNTERS_ARGS(c, rules) \
	(c).packets, (c).bytes, (c).dropped, (c).alerts, (c).uninspected, (c).undecided, (rules)

/* A counter has one writer and any number of readers. */
#define tg_count(counter, n) __atomic_store_n(&(counter), (counter) + (n), __ATOMIC_RELAXED)

static inline void tg_counters_add(struct tg_counters *sum, const struct tg_counters *part)
{
	for (size_t i = 0; i < sizeof(*sum) / sizeof(u64); i++)
		((u64 *)sum)[i] += __atomic_load_n((const u64 *)part + i, __ATOMIC_RELAXED);
}
