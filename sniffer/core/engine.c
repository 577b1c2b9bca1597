// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Sets the stages up, and leads a packet through them. No stage calls back into this file. */
#include "engine.h"
#include "fragment.h"
#include "inspect.h"
#include "tcp.h"
#include "tunnel.h"

#define MAX_TUNNELS 4

struct tg_engine {
	const struct tg_image *image;
	const struct tg_application_stage *application;
	struct tg_budget budget;
	struct tg_flow_table flows;
	struct tg_fragments fragments;
	struct tg_trackers trackers;
	struct tg_rule_counters *rule_counters;
};

struct tg_worker {
	struct tg_engine *engine;
	struct tg_thread thread;
	struct tg_inspector inspector;
	u8 datagram[TG_MAX_DATAGRAM + 2 * TG_MARGIN]; /* for reassembled fragments */
};

struct tg_engine *tg_engine_new(const struct tg_image *image, size_t memory, u64 seed,
				const struct tg_application_stage *application)
{
	struct tg_engine *engine = tg_table_alloc(sizeof(*engine));

	if (!engine)
		return NULL;
	engine->image = image;
	engine->application = application;
	engine->budget.limit = memory;
	tg_flow_table_init(&engine->flows, seed, tg_flow_variables_size(image),
			   application ? application->release : NULL);
	tg_fragments_init(&engine->fragments, seed);
	engine->rule_counters = tg_table_alloc((image->section[TG_RULES].count + 1) *
					       sizeof(*engine->rule_counters));
	if (engine->rule_counters && tg_trackers_init(&engine->trackers, image, seed))
		return engine;
	tg_engine_free(engine);
	return NULL;
}

void tg_engine_free(struct tg_engine *engine)
{
	struct tg_thread thread = { 0 };

	if (!engine)
		return;
	thread.memory.budget = &engine->budget;
	tg_flow_table_clear(&engine->flows, &thread);
	tg_fragments_clear(&engine->fragments, &thread);
	tg_give_spares(&thread.memory);
	tg_trackers_free(&engine->trackers);
	tg_table_free(engine->rule_counters);
	tg_table_free(engine);
}

const struct tg_rule_counters *tg_engine_rule_counters(const struct tg_engine *engine)
{
	return engine->rule_counters;
}

size_t tg_engine_memory_used(const struct tg_engine *engine)
{
	return tg_counted(engine->budget.used);
}

struct tg_worker *tg_worker_new(struct tg_engine *engine, struct tg_hooks hooks)
{
	struct tg_worker *worker = tg_table_alloc(sizeof(*worker));

	if (!worker)
		return NULL;
	worker->engine = engine;
	worker->thread.memory.budget = &engine->budget;
	worker->inspector.hooks = hooks;
	worker->inspector.application = engine->application;
	worker->inspector.actions.trackers = &engine->trackers;
	worker->inspector.actions.rule_counters = engine->rule_counters;
	if (tg_inspector_init(&worker->inspector, engine->image, engine->flows.seed))
		return worker;
	tg_worker_free(worker);
	return NULL;
}

void tg_worker_free(struct tg_worker *worker)
{
	if (!worker)
		return;
	tg_inspector_free(&worker->inspector);
	tg_give_spares(&worker->thread.memory);
	tg_table_free(worker);
}

void *tg_worker_context(const struct tg_worker *worker)
{
	return worker->inspector.hooks.context;
}

struct tg_counters *tg_worker_counters(struct tg_worker *worker)
{
	return &worker->thread.counters;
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

/* Returns whether the packet was tried against the rules. */
static bool judge_in_flow(struct tg_worker *worker, struct tg_job *job, const u8 *data)
{
	bool is_tcp = job->packet.proto == TG_TCP;
	struct tg_flow *flow;

	if (is_tcp && !tg_tcp_handshake(job, data))
		return false;
	flow = job->flow;
	if (flow->blocked) {
		job->verdict = TG_DROPPED;
		return false;
	}
	if (flow->passed) {
		flow->closed |= job->packet.tcp_flags & (TG_FIN | TG_RST);
		job->verdict = TG_ACCEPTED;
		job->bypassed = job->len;
		return false;
	}
	if (flow->stream[job->side].seen)
		job->state |= TG_NOT_FIRST;
	flow->stream[job->side].seen = true;
	job->state |= job->side == flow->client ? TG_TO_SERVER : TG_TO_CLIENT;
	if (!is_tcp) {
		flow->established = flow->stream[!job->side].seen;
		job->state |= flow->established ? TG_ESTABLISHED : TG_NOT_ESTABLISHED;
	} else if (!tg_tcp_receive(job)) {
		return false;
	}
	tg_inspect(&worker->inspector, job);
	if (is_tcp)
		tg_tcp_finish(job);
	return true;
}

static void judge_packet(struct tg_worker *worker, struct tg_job *job, u8 *data, u32 len);

static void judge_tunnelled(struct tg_worker *worker, struct tg_job *outer, u8 *data, u32 len)
{
	struct tg_job inner = { .segment_size = outer->segment_size,
				.tunnels = outer->tunnels + 1 };

	if (inner.tunnels > MAX_TUNNELS) {
		outer->verdict = TG_UNINSPECTED;
		return;
	}
	judge_packet(worker, &inner, data, len);
	outer->verdict = inner.verdict;
}

static void judge_datagram(struct tg_worker *worker, struct tg_job *job, u8 *data)
{
	struct tg_counters *counters = &worker->thread.counters;
	struct tg_flow_key key;
	struct tg_flow *flow;
	bool inspected = false, in_tunnel;
	u32 inner, size;

	job->verdict = TG_UNINSPECTED;
	job->payload = data + job->packet.payload;
	job->len = job->packet.len - job->packet.payload;
	/* The receiver ignores what follows a datagram, so it must not upset dsize or endswith. */
	if (job->packet.proto == TG_UDP && !job->segment_size)
		job->len = min_t(u32, job->len, job->packet.udp_len - 8);
	size = job->len;
	in_tunnel = tg_find_tunnelled(&job->packet, (struct tg_view){ job->payload, size }, &inner);
	/* As in Suricata, only a tunnel over UDP has a payload of its own. */
	if (in_tunnel && job->packet.proto != TG_UDP)
		job->len = 0;
	if (!job->len)
		job->state |= TG_NO_PAYLOAD;
	job->side = tg_flow_key(&key, &job->packet);
	key.tunnels = job->tunnels;

	flow = tg_flow_acquire(&worker->engine->flows, job->thread, &key,
			       job->side ^ tg_from_server(&job->packet), &job->shard);
	if (!flow)
		return;
	job->flow = flow;
	inspected = judge_in_flow(worker, job, data);
	tg_flow_release(job->shard, job->thread, flow);

	if (in_tunnel && job->verdict == TG_ACCEPTED) {
		/* Only the innermost payload is counted. */
		judge_tunnelled(worker, job, job->payload + inner, size - inner);
	} else if (job->verdict != TG_UNINSPECTED) {
		tg_count(counters->bytes, inspected ? job->len - job->bypassed : 0);
		tg_count(counters->bypassed_bytes, job->verdict == TG_ACCEPTED ? job->bypassed : 0);
	}
}

/* Fragments pass until the one that completes the datagram, which gets the datagram's verdict. */
static void judge_fragment(struct tg_worker *worker, struct tg_job *job, u8 *data)
{
	struct tg_fragments *fragments = &worker->engine->fragments;
	struct tg_packet fragment = job->packet, *whole = &job->packet;
	u8 *datagram = worker->datagram + TG_MARGIN;
	struct tg_view view = { datagram, 0 };
	u16 state = job->state;

	job->payload = data;
	job->state |= TG_NO_FLOW | TG_NO_PAYLOAD | TG_NOT_REASSEMBLED;
	tg_inspect(&worker->inspector, job);
	if (job->verdict != TG_ACCEPTED)
		return;

	switch (tg_fragment_add(fragments, job->thread, whole, data, datagram)) {
	case TG_INCOMPLETE:
		return;
	case TG_BLOCKED:
		job->verdict = TG_DROPPED;
		return;
	case TG_UNUSABLE:
		job->verdict = TG_UNINSPECTED;
		return;
	case TG_COMPLETE:
		break;
	}
	view.len = whole->len;
	job->state = state | TG_REASSEMBLED;
	job->verdict = TG_UNINSPECTED;
	if ((whole->version == 4 || tg_decode_extensions(whole, view)) && !whole->is_fragment &&
	    whole->transport <= whole->len && tg_decode_transport(whole, view))
		judge_datagram(worker, job, datagram);
	tg_fragment_finish(fragments, job->thread, &fragment, job->verdict == TG_ACCEPTED);
}

static void judge_packet(struct tg_worker *worker, struct tg_job *job, u8 *data, u32 len)
{
	job->thread = &worker->thread;
	job->image = worker->engine->image;
	job->verdict = TG_UNINSPECTED;
	if (!tg_decode(&job->packet, (struct tg_view){ data, len }, len))
		return;
	job->state = job->packet.version == 4 ? TG_IPV4 : TG_IPV6;
	if (job->packet.version == 4)
		job->ip_options = ipv4_options(&job->packet, data);
	if (job->packet.is_fragment) {
		judge_fragment(worker, job, data);
	} else {
		job->state |= TG_NOT_REASSEMBLED;
		judge_datagram(worker, job, data);
	}
}

void tg_count_unseen(struct tg_worker *worker)
{
	tg_count(worker->thread.counters.packets, 1);
	tg_count(worker->thread.counters.uninspected, 1);
}

enum tg_verdict tg_judge(struct tg_worker *worker, u8 *data, u32 len, u32 segment_size, u64 now)
{
	struct tg_counters *counters = &worker->thread.counters;
	struct tg_job job = { .segment_size = segment_size };

	worker->thread.now = now;
	judge_packet(worker, &job, data, len);
	tg_count(counters->packets, 1);
	tg_count(counters->dropped, job.verdict == TG_DROPPED);
	tg_count(counters->uninspected, job.verdict == TG_UNINSPECTED);
	return job.verdict;
}
