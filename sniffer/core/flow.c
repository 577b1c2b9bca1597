// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "engine.h"

#define MAX_CLOSED 256 /* in each shard */
#define NEVER (~0ULL)

/*
 * How long a flow may idle, normally and when memory is short. A TCP connection is never forgotten
 * for waiting alone, or a pause in the middle of a pattern would hide it.
 */
static const struct {
	u64 normal, pressed;
} patience[TG_AGES] = {
	[TG_CLOSED] = { 60 * TG_SECOND, 0 },
	[TG_OPENING] = { 60 * TG_SECOND, 0 },
	[TG_ANSWERED] = { 300 * TG_SECOND, 30 * TG_SECOND },
	[TG_CONNECTED] = { NEVER, 600 * TG_SECOND },
};

static size_t flow_size(const struct tg_worker *worker)
{
	return sizeof(struct tg_flow) + (worker->image->flowbits + 7) / 8;
}

static u64 idle(const struct tg_worker *worker, const struct tg_flow *flow)
{
	return worker->now > flow->last_seen ? worker->now - flow->last_seen : 0;
}

static void dequeue(struct tg_shard *shard, struct tg_flow *flow)
{
	*(flow->older ? &flow->older->newer : &shard->queue[flow->age].oldest) = flow->newer;
	*(flow->newer ? &flow->newer->older : &shard->queue[flow->age].newest) = flow->older;
	shard->queue[flow->age].count--;
}

static void enqueue(struct tg_shard *shard, struct tg_flow *flow, enum tg_age age)
{
	flow->age = age;
	flow->newer = NULL;
	flow->older = shard->queue[age].newest;
	*(flow->older ? &flow->older->newer : &shard->queue[age].oldest) = flow;
	shard->queue[age].newest = flow;
	shard->queue[age].count++;
}

static struct tg_flow *create(struct tg_worker *worker, const struct tg_flow_key *key, bool client)
{
	struct tg_flow *flow = tg_take(&worker->memory, flow_size(worker));

	if (flow) {
		flow->key = *key;
		flow->client = client;
		flow->last_seen = worker->now;
		flow->id = __atomic_add_fetch(&worker->engine->flows_made, 1, __ATOMIC_RELAXED);
	}
	return flow;
}

void tg_flow_drop_data(struct tg_worker *worker, struct tg_flow *flow)
{
	tg_store_clear(&flow->stream[0].store, &worker->memory);
	tg_store_clear(&flow->stream[1].store, &worker->memory);
}

static void destroy(struct tg_worker *worker, struct tg_flow *flow)
{
	while (flow) {
		struct tg_flow *successor = flow->successor;

		tg_flow_drop_data(worker, flow);
		tg_give(&worker->memory, flow, flow_size(worker));
		flow = successor;
	}
}

static void forget(struct tg_worker *worker, struct tg_shard *shard, struct tg_flow *flow)
{
	struct tg_flow **link = &shard->buckets[flow->bucket];

	while (*link != flow)
		link = &(*link)->chain;
	*link = flow->chain;
	dequeue(shard, flow);
	destroy(worker, flow);
}

static void expire(struct tg_worker *worker, struct tg_shard *shard)
{
	if (shard->queue[TG_CLOSED].count > MAX_CLOSED)
		forget(worker, shard, shard->queue[TG_CLOSED].oldest);
	for (int age = 0; age < TG_AGES; age++) {
		struct tg_flow *oldest = shard->queue[age].oldest;

		if (oldest && idle(worker, oldest) > patience[age].normal)
			forget(worker, shard, oldest);
	}
}

bool tg_flow_evict(struct tg_worker *worker, struct tg_shard *shard, const struct tg_flow *keep)
{
	for (int age = 0; age < TG_AGES; age++) {
		struct tg_flow *oldest = shard->queue[age].oldest;

		if (oldest && oldest != keep && idle(worker, oldest) >= patience[age].pressed) {
			forget(worker, shard, oldest);
			return true;
		}
	}
	return false;
}

struct tg_flow *tg_flow_get(struct tg_worker *worker, struct tg_shard *shard,
			    const struct tg_flow_key *key, u32 bucket, bool client)
{
	struct tg_flow *flow = shard->buckets[bucket];

	while (flow && memcmp(&flow->key, key, sizeof(*key)))
		flow = flow->chain;
	if (flow && idle(worker, flow) <= patience[flow->age].normal)
		return flow;
	if (flow)
		forget(worker, shard, flow);

	expire(worker, shard);
	while (!(flow = create(worker, key, client)))
		if (!tg_flow_evict(worker, shard, NULL))
			return NULL;
	flow->bucket = bucket;
	flow->chain = shard->buckets[bucket];
	shard->buckets[bucket] = flow;
	enqueue(shard, flow, TG_OPENING);
	return flow;
}

void tg_flow_touch(struct tg_worker *worker, struct tg_shard *shard, struct tg_flow *flow)
{
	enum tg_age age = flow->key.proto == TG_TCP ? TG_CONNECTED : TG_ANSWERED;

	if (!flow->established)
		age = TG_OPENING;
	if (flow->closed && !flow->blocked && !flow->successor)
		age = TG_CLOSED;
	flow->last_seen = worker->now;
	dequeue(shard, flow);
	enqueue(shard, flow, age);
}

struct tg_flow *tg_flow_new_successor(struct tg_worker *worker, struct tg_flow *flow, bool client)
{
	destroy(worker, flow->successor);
	flow->successor = create(worker, &flow->key, client);
	return flow->successor;
}

void tg_flow_promote_successor(struct tg_worker *worker, struct tg_flow *flow)
{
	struct tg_flow *successor = flow->successor;

	successor->chain = flow->chain;
	successor->older = flow->older;
	successor->newer = flow->newer;
	successor->bucket = flow->bucket;
	successor->age = flow->age;
	tg_flow_drop_data(worker, flow);
	memcpy(flow, successor, flow_size(worker));
	tg_give(&worker->memory, successor, flow_size(worker));
}

void tg_flow_clear(struct tg_worker *worker, struct tg_shard *shard)
{
	for (int age = 0; age < TG_AGES; age++)
		while (shard->queue[age].oldest)
			forget(worker, shard, shard->queue[age].oldest);
}
