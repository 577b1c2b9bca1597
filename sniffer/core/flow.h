/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of flows, and when it forgets one. */
#pragma once

#include "packet.h"
#include "store.h"

#define TG_SHARDS 16
#define TG_SHARD_BUCKETS 4096

/* What one side of a flow has sent. Positions count payload bytes. */
struct tg_stream {
	struct tg_store store;
	u64 end, acked;
	u32 origin; /* the sequence number of position 0 */
	u16 mss;
	bool seen, started, finished;
	bool picked_up; /* its SYN was not seen */
	bool hot;	/* its last window held a literal */
};

/* In the order in which they give way when memory is short. */
enum tg_age {
	TG_CLOSED,
	TG_OPENING,
	TG_ANSWERED,
	TG_CONNECTED,
	TG_AGES,
};

struct tg_flow {
	struct tg_flow_key key;
	struct tg_flow *chain, *older, *newer;
	struct tg_flow
		*successor; /* a new connection on these ports, until the server accepts it */
	u64 last_seen, id;
	struct tg_stream stream[2]; /* by side of the key */
	u32 bucket;
	u8 age;
	bool client; /* its side of the key */
	bool established, closed, blocked, passed;
	u8 bits[];
};

struct tg_shard {
	tg_lock_t lock;
	struct {
		struct tg_flow *oldest, *newest;
		u32 count;
	} queue[TG_AGES];
	struct tg_flow *buckets[TG_SHARD_BUCKETS];
};

struct tg_worker;

/* All of these need the shard's lock. */
struct tg_flow *tg_flow_get(struct tg_worker *worker, struct tg_shard *shard,
			    const struct tg_flow_key *key, u32 bucket, bool client);
/* Files the flow by its state, after a packet. */
void tg_flow_touch(struct tg_worker *worker, struct tg_shard *shard, struct tg_flow *flow);
struct tg_flow *tg_flow_new_successor(struct tg_worker *worker, struct tg_flow *flow, bool client);
void tg_flow_promote_successor(struct tg_worker *worker, struct tg_flow *flow);
void tg_flow_drop_data(struct tg_worker *worker, struct tg_flow *flow);
/* Forgets one flow that can be spared, other than @keep. */
bool tg_flow_evict(struct tg_worker *worker, struct tg_shard *shard, const struct tg_flow *keep);
void tg_flow_clear(struct tg_worker *worker, struct tg_shard *shard);
