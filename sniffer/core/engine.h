/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The engine that the sniffer and the kernel module share: a packet goes in, a verdict comes out.
 */
#pragma once

#include "counters.h"
#include "flow.h"
#include "image.h"

/* The engine writes a stream's neighbouring bytes around a packet, so its buffer needs this room.
 */
#define TG_MARGIN TG_CHUNK
#define TG_MAX_DATAGRAM 65535
#define TG_DATAGRAM_BUCKETS 1024
#define TG_DEFAULT_MEMORY (256u << 20)
/* A segment size that says: several segments, of the size that the handshake agreed. */
#define TG_SEGMENTS_BY_MSS 0xffffffff

enum tg_verdict {
	TG_ACCEPTED,
	TG_DROPPED,
	TG_UNINSPECTED,
};

enum tg_answer {
	TG_NO,
	TG_YES,
	TG_GAVE_UP,
};

/* What differs between the shells. */
struct tg_hooks {
	/* Calls tg_literal_found() for the literals in @data, until that returns true. */
	void (*scan)(struct tg_worker *worker, const u8 *data, u32 len);
	enum tg_answer (*regex)(struct tg_worker *worker, u32 id, const u8 *data, u32 len, u32 from,
				struct tg_span *match);
	void (*alert)(struct tg_worker *worker, const struct tg_rule *rule); /* optional */
};

struct tg_engine {
	const struct tg_image *image;
	struct tg_budget budget;
	u64 seed, flows_made;
	struct tg_shard shards[TG_SHARDS];
	struct {
		tg_lock_t lock;
		struct tg_tally *tallies;
	} thresholds;
	struct {
		tg_lock_t lock;
		u32 count, sweep;
		struct tg_datagram *buckets[TG_DATAGRAM_BUCKETS];
	} fragments;
};

/* The packet under inspection. */
struct tg_job {
	struct tg_packet packet;
	struct tg_flow *flow; /* NULL for a lone fragment */
	u8 *payload;
	u32 len, segment_size;
	u32 ip_options; /* a bit for each option number */
	u16 state;
	bool side;
	/* For TCP data that joined its stream: */
	bool in_stream, fresh;
	u32 before, after; /* bytes of the stream that lie around the payload */
	u64 position;
	/* The segment in turn: */
	u32 segment, segment_len;
};

/* One thread's or one CPU's working memory. */
struct tg_worker {
	struct tg_engine *engine;
	const struct tg_image *image;
	struct tg_hooks hooks;
	void *shell;
	struct tg_counters counters;
	struct tg_memory memory;
	u64 now;
	struct tg_job job;

	/* A literal is settled once it is stamped with this scan, or as foreign to this direction.
	 */
	u64 scan, direction, *literal_stamps;
	bool collecting, found;
	u32 found_at;
	u64 *marked; /* a bit for each rule to try */
	u32 *direct, *candidates;
	struct tg_selection *selections;

	u64 variables[TG_MAX_VARIABLES];
	struct {
		u32 cursor, resume;
	} trail[TG_MAX_STEPS + 1];
	u8 *datagram;
};

struct tg_engine *tg_engine_new(const struct tg_image *image, size_t memory, u64 seed);
void tg_engine_free(struct tg_engine *engine);
struct tg_worker *tg_worker_new(struct tg_engine *engine, struct tg_hooks hooks, void *shell);
void tg_worker_free(struct tg_worker *worker);

/*
 * Judges one IP packet and counts it. @segment_size is 0 unless the packet stands for several
 * (GSO). The packet and TG_MARGIN bytes on either side of it may be overwritten.
 */
enum tg_verdict tg_judge(struct tg_worker *worker, u8 *data, u32 len, u32 segment_size, u64 now);
/* Counts a packet that the shell had to drop unseen. */
void tg_count_unseen(struct tg_worker *worker);

/* No literal that the scan has yet to report ends before @at. True ends the scan. */
bool tg_literal_found(struct tg_worker *worker, u32 id, u32 at);

static inline bool tg_literal_settled(const struct tg_worker *worker, u32 id)
{
	return worker->literal_stamps[id] == worker->scan ||
	       worker->literal_stamps[id] == worker->direction;
}
