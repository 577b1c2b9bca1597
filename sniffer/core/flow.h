/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of flows, and when it forgets one. */
#pragma once

#include "packet.h"
#include "reassembly.h"
#include "thread.h"

#define TG_SHARDS 16
#define TG_SHARD_BUCKETS 4096
#define TG_RECENT_ALERTS 4

/* What one side of a flow has sent. Positions count payload bytes. */
struct tg_stream {
	struct tg_reassembly reassembly;
	u64 end, acked;
	u64 parsed;   /* how far the application stage has read */
	u64 past_fin; /* the position after its FIN, or 0 */
	struct {
		u32 rule, position; /* the rule's number plus 1, and the segment's end */
	} recent[TG_RECENT_ALERTS];
	u32 origin; /* the sequence number of position 0 */
	u16 mss;
	bool seen, started;
	bool picked_up;	   /* its SYN was not seen */
	bool unidentified; /* its first bytes were of no known protocol */
	bool parser_stopped;
	bool hot; /* the window of its last segment held a literal */
};

/* In the order in which flows are evicted when memory is short. */
enum tg_phase {
	TG_CLOSED,
	TG_OPENING,
	TG_ANSWERED,
	TG_CONNECTED,
	TG_PHASES,
};

struct tg_flow {
	struct tg_flow_key key;
	struct tg_flow *chain, *older, *newer;
	/* A new connection on the same ports, until the server accepts it. */
	struct tg_flow *successor;
	void *parser_state; /* belongs to the application stage */
	u64 last_seen, id;
	struct tg_stream stream[2]; /* by side of the key */
	u32 bucket;
	u8 phase;
	u8 application; /* enum tg_application */
	bool client;	/* its side of the key */
	bool established, closed, blocked, passed;
	bool refused;	/* the application stage ran into a limit, so its data is dropped */
	u8 variables[]; /* flowbits and flowints */
};

struct tg_shard {
	tg_lock_t lock;
	struct tg_flow_table *table;
	struct {
		struct tg_flow *oldest, *newest;
		u32 count;
	} queue[TG_PHASES];
	struct tg_flow *buckets[TG_SHARD_BUCKETS];
};

struct tg_flow_table {
	u64 seed, last_id;
	size_t flow_size;
	void (*release_parser_state)(struct tg_memory *memory, void *state);
	struct tg_shard shards[TG_SHARDS];
};

void tg_flow_table_init(struct tg_flow_table *table, u64 seed, size_t variables_size,
			void (*release_parser_state)(struct tg_memory *, void *));
void tg_flow_table_clear(struct tg_flow_table *table, struct tg_thread *thread);

/* Finds or makes the flow, and locks its *@shard. Without memory it returns NULL, unlocked. */
struct tg_flow *tg_flow_acquire(struct tg_flow_table *table, struct tg_thread *thread,
				const struct tg_flow_key *key, bool client,
				struct tg_shard **shard);
/* Restarts the flow's timeout, and unlocks the shard. */
void tg_flow_release(struct tg_shard *shard, struct tg_thread *thread, struct tg_flow *flow);

/* These three are for the holder of the shard's lock. */
struct tg_flow *tg_flow_new_successor(struct tg_shard *shard, struct tg_thread *thread,
				      struct tg_flow *flow, bool client);
void tg_flow_promote_successor(struct tg_shard *shard, struct tg_thread *thread,
			       struct tg_flow *flow);
/* Frees one idle flow, and returns false if there is none. The acquired flow is never chosen. */
bool tg_flow_evict(struct tg_shard *shard, struct tg_thread *thread);
