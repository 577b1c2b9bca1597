/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the sniffer, the kernel module and the eBPF program all count. */
#pragma once

#include "types.h"

struct tg_counters {
	u64 packets;
	u64 bytes;	    /* of payload that was tried against the rules */
	u64 bypassed_bytes; /* of payload that a pass rule exempted from them */
	u64 dropped;	    /* packets, by a rule or in a blocked flow */
	u64 alerts;
	u64 uninspected;      /* packets dropped because they could not be inspected */
	u64 undecided;	      /* times that a rule ran into a work limit */
	u64 unparsed;	      /* times that an application parser gave up */
	u64 forgotten_blocks; /* blocked flows that timed out or were evicted */
};

/* One for each rule of the image. All threads share them. */
struct tg_rule_counters {
	u64 alerts, drops;
};

/* For a counter with one writer and any number of readers. */
#define tg_count(counter, n) __atomic_store_n(&(counter), (counter) + (n), __ATOMIC_RELAXED)
#define tg_count_shared(counter) __atomic_fetch_add(&(counter), 1, __ATOMIC_RELAXED)
#define tg_counted(counter) __atomic_load_n(&(counter), __ATOMIC_RELAXED)

static inline void tg_counters_add(struct tg_counters *sum, const struct tg_counters *part)
{
	for (size_t i = 0; i < sizeof(*sum) / sizeof(u64); i++)
		((u64 *)sum)[i] += tg_counted(((const u64 *)part)[i]);
}
