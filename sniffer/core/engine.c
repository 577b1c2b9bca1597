// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Sets the engine up, and leads a packet through its stages. */
#include "stages.h"

struct tg_engine *tg_engine_new(const struct tg_image *image, size_t memory, u64 seed)
{
	struct tg_engine *engine = tg_table_alloc(sizeof(*engine));

	if (!engine)
		return NULL;
	engine->image = image;
	engine->budget.limit = memory;
	engine->seed = seed;
	for (int i = 0; i < TG_SHARDS; i++)
		tg_lock_init(&engine->shards[i].lock);
	tg_lock_init(&engine->thresholds.lock);
	tg_lock_init(&engine->fragments.lock);
	if (image->has_thresholds) {
		engine->thresholds.tallies = tg_table_alloc(tg_tallies_size());
		if (!engine->thresholds.tallies) {
			tg_table_free(engine);
			return NULL;
		}
	}
	return engine;
}

void tg_engine_free(struct tg_engine *engine)
{
	struct tg_worker sweeper = { .engine = engine };

	if (!engine)
		return;
	sweeper.image = engine->image;
	sweeper.memory.budget = &engine->budget;
	for (int i = 0; i < TG_SHARDS; i++)
		tg_flow_clear(&sweeper, &engine->shards[i]);
	tg_fragment_clear(&sweeper);
	tg_give_spares(&sweeper.memory);
	tg_table_free(engine->thresholds.tallies);
	tg_table_free(engine);
}

struct tg_worker *tg_worker_new(struct tg_engine *engine, struct tg_hooks hooks, void *shell)
{
	const struct tg_image *image = engine->image;
	size_t rules = image->section[TG_RULES].count + 1;
	struct tg_worker *worker = tg_table_alloc(sizeof(*worker));

	if (!worker)
		return NULL;
	worker->engine = engine;
	worker->image = image;
	worker->hooks = hooks;
	worker->shell = shell;
	worker->memory.budget = &engine->budget;
	worker->literal_stamps =
		tg_table_alloc((image->section[TG_LITERALS].count + 1) * sizeof(u64));
	worker->marked = tg_table_alloc((rules / 64 + 1) * sizeof(u64));
	worker->direct = tg_table_alloc(rules * sizeof(u32));
	worker->candidates = tg_table_alloc(rules * sizeof(u32));
	worker->selections = tg_table_alloc(tg_selections_size(image));
	worker->datagram = tg_table_alloc(TG_MAX_DATAGRAM + 2 * TG_MARGIN);
	if (worker->literal_stamps && worker->marked && worker->direct && worker->candidates &&
	    worker->selections && worker->datagram)
		return worker;
	tg_worker_free(worker);
	return NULL;
}

void tg_worker_free(struct tg_worker *worker)
{
	if (!worker)
		return;
	tg_give_spares(&worker->memory);
	tg_table_free(worker->literal_stamps);
	tg_table_free(worker->marked);
	tg_table_free(worker->direct);
	tg_table_free(worker->candidates);
	tg_table_free(worker->selections);
	tg_table_free(worker->datagram);
	tg_table_free(worker);
}

static u32 ipv4_options(const struct tg_packet *p, const u8 *data)
{
	struct tg_view header = { data, p->transport };
	const u8 *option;
	u32 seen = 0;

	for (u32 at = 20; (option = tg_peek(header, at, 1));) {
		seen |= 1u << (*option & 31);
		if (*option == 1)
			at++;
		else if (*option && tg_peek(header, at, 2) && option[1] >= 2)
			at += option[1];
		else
			break;
	}
	return seen;
}

static enum tg_verdict judge_in_flow(struct tg_worker *worker, struct tg_shard *shard, u8 *data)
{
	struct tg_job *job = &worker->job;
	bool is_tcp = job->packet.proto == TG_TCP;
	struct tg_flow *flow;

	if (is_tcp && !tg_tcp_handshake(worker, data))
		return TG_UNINSPECTED;
	flow = job->flow;
	if (flow->blocked)
		return TG_DROPPED;
	if (flow->passed) {
		flow->closed |= job->packet.tcp_flags & (TG_FIN | TG_RST);
		return TG_ACCEPTED;
	}
	if (flow->stream[job->side].seen)
		job->state |= TG_NOT_FIRST;
	flow->stream[job->side].seen = true;
	if (!is_tcp)
		flow->established = flow->stream[!job->side].seen;
	job->state |= job->side == flow->client ? TG_TO_SERVER : TG_TO_CLIENT;
	job->state |= flow->established ? TG_ESTABLISHED : TG_NOT_ESTABLISHED;
	return is_tcp ? tg_tcp_inspect(worker, shard) : tg_inspect(worker);
}

static enum tg_verdict judge_datagram(struct tg_worker *worker, u8 *data)
{
	struct tg_job *job = &worker->job;
	enum tg_verdict verdict = TG_UNINSPECTED;
	struct tg_flow_key key;
	struct tg_shard *shard;
	struct tg_flow *flow;
	u64 hash;

	job->payload = data + job->packet.payload;
	job->len = job->packet.len - job->packet.payload;
	/* The receiver ignores what follows a datagram, so it must not upset dsize or endswith. */
	if (job->packet.proto == TG_UDP && !job->segment_size)
		job->len = min_t(u32, job->len, job->packet.udp_len - 8);
	if (!job->len)
		job->state |= TG_NO_PAYLOAD;
	job->side = tg_flow_key(&key, &job->packet);
	hash = tg_hash(worker->engine->seed, &key, sizeof(key));
	shard = &worker->engine->shards[hash % TG_SHARDS];

	tg_lock(&shard->lock);
	flow = tg_flow_get(worker, shard, &key, hash / TG_SHARDS % TG_SHARD_BUCKETS,
			   job->side ^ tg_from_server(&job->packet));
	if (flow) {
		job->flow = flow;
		verdict = judge_in_flow(worker, shard, data);
		if (flow->blocked || flow->passed)
			tg_flow_drop_data(worker, flow);
		tg_flow_touch(worker, shard, flow);
	}
	tg_unlock(&shard->lock);
	if (verdict != TG_UNINSPECTED)
		tg_count(worker->counters.bytes, job->len);
	return verdict;
}

/* Fragments pass until the one that completes their datagram, which takes the datagram's verdict.
 */
static enum tg_verdict judge_fragment(struct tg_worker *worker, u8 *data)
{
	struct tg_job *job = &worker->job;
	struct tg_packet fragment = job->packet, *whole = &job->packet;
	struct tg_view view = { worker->datagram + TG_MARGIN, 0 };
	u16 state = job->state;
	enum tg_verdict verdict;

	job->payload = data;
	job->state |= TG_NO_FLOW | TG_NO_PAYLOAD | TG_NOT_REASSEMBLED;
	verdict = tg_inspect(worker);
	if (verdict != TG_ACCEPTED)
		return verdict;

	switch (tg_fragment_add(worker, data, whole)) {
	case TG_INCOMPLETE:
		return TG_ACCEPTED;
	case TG_CONDEMNED:
		return TG_DROPPED;
	case TG_UNUSABLE:
		return TG_UNINSPECTED;
	case TG_COMPLETE:
		break;
	}
	view.len = whole->len;
	job->state = state | TG_REASSEMBLED;
	verdict = TG_UNINSPECTED;
	if ((whole->version == 4 || tg_decode_extensions(whole, view)) && !whole->is_fragment &&
	    whole->transport <= whole->len && tg_decode_transport(whole, view))
		verdict = judge_datagram(worker, worker->datagram + TG_MARGIN);
	tg_fragment_settle(worker, &fragment, verdict == TG_ACCEPTED);
	return verdict;
}

void tg_count_unseen(struct tg_worker *worker)
{
	tg_count(worker->counters.packets, 1);
	tg_count(worker->counters.uninspected, 1);
}

enum tg_verdict tg_judge(struct tg_worker *worker, u8 *data, u32 len, u32 segment_size, u64 now)
{
	struct tg_job *job = &worker->job;
	enum tg_verdict verdict = TG_UNINSPECTED;

	worker->now = now;
	*job = (struct tg_job){ .segment_size = segment_size };
	if (tg_decode(&job->packet, (struct tg_view){ data, len }, len)) {
		job->state = job->packet.version == 4 ? TG_IPV4 : TG_IPV6;
		if (job->packet.version == 4)
			job->ip_options = ipv4_options(&job->packet, data);
		if (job->packet.is_fragment) {
			verdict = judge_fragment(worker, data);
		} else {
			job->state |= TG_NOT_REASSEMBLED;
			verdict = judge_datagram(worker, data);
		}
	}
	tg_count(worker->counters.packets, 1);
	tg_count(worker->counters.dropped, verdict == TG_DROPPED);
	tg_count(worker->counters.uninspected, verdict == TG_UNINSPECTED);
	return verdict;
}
