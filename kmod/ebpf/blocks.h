/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Blocked flows. The kernel evicts from the table of flows without telling anyone, so blocks are
 * also kept here, where only newer blocks displace them, and each that is displaced is counted.
 */
#pragma once

#include "state.h"

#define BLOCKS 65536

/* The value is the block's place in block_order. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, BLOCKS);
	__type(key, struct tg_flow_key);
	__type(value, u32);
} blocks SEC(".maps");

/* A ring, with the oldest block at next_block. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, BLOCKS);
	__type(key, u32);
	__type(value, struct tg_flow_key);
} block_order SEC(".maps");

u32 next_block;

__noinline int remember_block(const struct tg_flow_key *key)
{
	u32 place = __sync_fetch_and_add(&next_block, 1) % BLOCKS;
	struct tg_flow_key *oldest = bpf_map_lookup_elem(&block_order, &place);
	struct tg_counters *count = only_value(&counters);
	const u32 *held;

	if (!key || !oldest || !count)
		return 0;
	held = bpf_map_lookup_elem(&blocks, oldest);
	if (held && *held == place && !bpf_map_delete_elem(&blocks, oldest))
		count->forgotten_blocks++;
	*oldest = *key;
	if (bpf_map_update_elem(&blocks, key, &place, BPF_ANY))
		count->forgotten_blocks++;
	return 0;
}
