// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "flow.h"

#define MAX_CLOSED 256 /* in each shard */
#define NEVER (~0ULL)

/*
 * How long a flow may idle, normally and when memory is short. An open TCP connection has no normal
 * timeout, since a sender could then hide a pattern by pausing in the middle of it.
 */
static const struct {
	u64 normal, emergency;
} timeouts[TG_PHASES] = {
	[TG_CLOSED] = { 60 * TG_SECOND, 0 },
	[TG_OPENING] = { 60 * TG_SECOND, 0 },
	[TG_ANSWERED] = { 300 * TG_SECOND, 30 * TG_SECOND },
	[TG_CONNECTED] = { NEVER, 600 * TG_SECOND },
};

void tg_flow_table_init(struct tg_flow_table *table, u64 seed, size_t variables_size,
			void (*release_parser_state)(struct tg_memory *, void *))
{
	table->seed = seed;
	table->flow_size = sizeof(struct tg_flow) + variables_size;
	table->release_parser_state = release_parser_state;
	for (int i = 0; i < TG_SHARDS; i++) {
		tg_lock_init(&table->shards[i].lock);
		table->shards[i].table = table;
	}
}

static u64 idle(const struct tg_thread *thread, const struct tg_flow *flow)
{
	return thread->now > flow->last_seen ? thread->now - flow->last_seen : 0;
}

static void dequeue(struct tg_shard *shard, struct tg_flow *flow)
{
	*(flow->older ? &flow->older->newer : &shard->queue[flow->phase].oldest) = flow->newer;
	*(flow->newer ? &flow->newer->older : &shard->queue[flow->phase].newest) = flow->older;
	shard->queue[flow->phase].count--;
}

static void enqueue(struct tg_shard *shard, struct tg_flow *flow, enum tg_phase phase)
{
	flow->phase = phase;
	flow->newer = NULL;
	flow->older = shard->queue[phase].newest;
	*(flow->older ? &flow->older->newer : &shard->queue[phase].oldest) = flow;
	shard->queue[phase].newest = flow;
	shard->queue[phase].count++;
}

static struct tg_flow *create(struct tg_shard *shard, struct tg_thread *thread,
			      const struct tg_flow_key *key, bool client)
{
	struct tg_flow *flow;

	while (!(flow = tg_take(&thread->memory, shard->table->flow_size)))
		if (!tg_flow_evict(shard, thread))
			return NULL;
	flow->key = *key;
	flow->client = client;
	flow->id = __atomic_add_fetch(&shard->table->last_id, 1, __ATOMIC_RELAXED);
	return flow;
}

static void free_data(struct tg_shard *shard, struct tg_thread *thread, struct tg_flow *flow)
{
	tg_reassembly_clear(&flow->stream[0].reassembly, &thread->memory);
	tg_reassembly_clear(&flow->stream[1].reassembly, &thread->memory);
	if (flow->parser_state)
		shard->table->release_parser_state(&thread->memory, flow->parser_state);
	flow->parser_state = NULL;
}

static void destroy(struct tg_shard *shard, struct tg_thread *thread, struct tg_flow *flow)
{
	while (flow) {
		struct tg_flow *successor = flow->successor;

		free_data(shard, thread, flow);
		tg_give(&thread->memory, flow, shard->table->flow_size);
		flow = successor;
	}
}

static void forget(struct tg_shard *shard, struct tg_thread *thread, struct tg_flow *flow)
{
	struct tg_flow **link = &shard->buckets[flow->bucket];

	while (*link != flow)
		link = &(*link)->chain;
	*link = flow->chain;
	tg_count(thread->counters.forgotten_blocks, flow->blocked);
	dequeue(shard, flow);
	destroy(shard, thread, flow);
}

static void expire(struct tg_shard *shard, struct tg_thread *thread)
{
	if (shard->queue[TG_CLOSED].count > MAX_CLOSED)
		forget(shard, thread, shard->queue[TG_CLOSED].oldest);
	for (int phase = 0; phase < TG_PHASES; phase++) {
		struct tg_flow *oldest = shard->queue[phase].oldest;

		if (oldest && idle(thread, oldest) > timeouts[phase].normal)
			forget(shard, thread, oldest);
	}
}

bool tg_flow_evict(struct tg_shard *shard, struct tg_thread *thread)
{
	for (int phase = 0; phase < TG_PHASES; phase++) {
		struct tg_flow *oldest = shard->queue[phase].oldest;

		if (oldest && idle(thread, oldest) >= timeouts[phase].emergency) {
			forget(shard, thread, oldest);
			return true;
		}
	}
	return false;
}

/* An acquired flow is in no eviction queue, so neither it nor its successor can be evicted. */
struct tg_flow *tg_flow_acquire(struct tg_flow_table *table, struct tg_thread *thread,
				const struct tg_flow_key *key, bool client,
				struct tg_shard **locked)
{
	u64 hash = tg_hash(table->seed, key, sizeof(*key));
	struct tg_shard *shard = *locked = &table->shards[hash % TG_SHARDS];
	u32 bucket = hash / TG_SHARDS % TG_SHARD_BUCKETS;
	struct tg_flow *flow;

	tg_lock(&shard->lock);
	flow = shard->buckets[bucket];
	while (flow && memcmp(&flow->key, key, sizeof(*key)))
		flow = flow->chain;
	if (flow && idle(thread, flow) <= timeouts[flow->phase].normal) {
		dequeue(shard, flow);
		return flow;
	}
	if (flow)
		forget(shard, thread, flow);

	expire(shard, thread);
	flow = create(shard, thread, key, client);
	if (!flow) {
		tg_unlock(&shard->lock);
		return NULL;
	}
	flow->bucket = bucket;
	flow->chain = shard->buckets[bucket];
	shard->buckets[bucket] = flow;
	return flow;
}

void tg_flow_release(struct tg_shard *shard, struct tg_thread *thread, struct tg_flow *flow)
{
	enum tg_phase phase = flow->key.proto == TG_TCP ? TG_CONNECTED : TG_ANSWERED;

	if (flow->blocked || flow->passed)
		free_data(shard, thread, flow);
	if (!flow->established)
		phase = TG_OPENING;
	if (flow->closed && !flow->blocked && !flow->successor)
		phase = TG_CLOSED;
	flow->last_seen = thread->now;
	enqueue(shard, flow, phase);
	tg_unlock(&shard->lock);
}

struct tg_flow *tg_flow_new_successor(struct tg_shard *shard, struct tg_thread *thread,
				      struct tg_flow *flow, bool client)
{
	destroy(shard, thread, flow->successor);
	flow->successor = create(shard, thread, &flow->key, client);
	return flow->successor;
}

void tg_flow_promote_successor(struct tg_shard *shard, struct tg_thread *thread,
			       struct tg_flow *flow)
{
	struct tg_flow *successor = flow->successor;

	successor->chain = flow->chain;
	successor->bucket = flow->bucket;
	free_data(shard, thread, flow);
	memcpy(flow, successor, shard->table->flow_size);
	tg_give(&thread->memory, successor, shard->table->flow_size);
}

void tg_flow_table_clear(struct tg_flow_table *table, struct tg_thread *thread)
{
	for (struct tg_shard *shard = table->shards; shard < table->shards + TG_SHARDS; shard++)
		for (int phase = 0; phase < TG_PHASES; phase++)
			while (shard->queue[phase].oldest)
				forget(shard, thread, shard->queue[phase].oldest);
}
