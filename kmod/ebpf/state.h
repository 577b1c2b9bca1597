/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The eBPF program's maps, and its checked access to the image.
 *
 * Functions that are not static are verified once each, on their own, which keeps the program far
 * below the verifier's limits. They can pass only numbers and plain structures, so most of what
 * they share lies in a per-CPU map, the scratch. Linux 6.12 allows eight stack frames, and the path
 * from add_piece() to in_ranges() takes them all.
 */
#pragma once

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "../../sniffer/core/counters.h"
#include "../../sniffer/core/image.h"

#define FLOWS 32768

#define INTERVALS 4
#define EDGE TG_MAX_LITERAL
#define CHUNK 16384

/* Keeps the compiler from moving or merging a check that the verifier has to see. */
#define bounded(value, most)               \
	({                                 \
		u64 bounded_ = (value);    \
		barrier_var(bounded_);     \
		if (bounded_ > (most))     \
			bounded_ = (most); \
		barrier_var(bounded_);     \
		bounded_;                  \
	})

/* An unbroken run of a stream, of which only the two ends are kept. */
struct interval {
	u8 head[EDGE]; /* starts with the run's first byte */
	u8 tail[EDGE]; /* ends with its last */
	u32 start, end;
	u64 used;
};

struct stream {
	struct interval intervals[INTERVALS];
	u32 origin;
	bool seen, started;
};

struct flow {
	struct stream stream[2];
	u32 lock;
	u32 next_origin; /* of a new connection on these ports, until the server accepts it */
	bool client, established, blocked, has_next, next_client;
};

struct scratch {
	struct tg_packet packet;
	struct flow blank;
	u32 state;
	u32 last_alert;
	struct tg_span search;
	u32 next_seq; /* of the first byte that has not been added to the stream yet */
	bool drop, block;
	bool was_blocked; /* before this packet */
	/* A match has to lie within from..to, start before starts_by and end past ends_past. */
	u32 from, to, starts_by, ends_past;
	/* In UDP with GSO it may not span two datagrams. */
	u32 datagram_size, payload_at;
	u8 __attribute__((aligned(64))) data[CHUNK + 3 * EDGE];
};

/* The loader fills this in, so the verifier sees constants. */
const volatile struct tg_image head SEC(".rodata.head");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(map_flags, BPF_F_RDONLY_PROG);
	__uint(key_size, sizeof(u32));
	__uint(value_size, 8); /* the loader sets it */
} image SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct tg_counters);
} counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, FLOWS);
	__type(key, struct tg_flow_key);
	__type(value, struct flow);
} flows SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1); /* the loader sets it */
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, struct tg_rule_counters);
} rule_counters SEC(".maps");

TG_INLINE void *only_value(void *map)
{
	u32 key = 0;

	return bpf_map_lookup_elem(map, &key);
}

/* The loader has validated the image, so this bound is there only for the verifier. */
#define item(base, name, type, index)                                                   \
	((const type *)((const u8 *)(base) +                                            \
			bounded(head.section[name].first + (u64)(index) * sizeof(type), \
				head.size - TG_IMAGE_PADDING)))
