// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Follows TCP connections. Every byte is kept until its receiver acknowledges it, so a segment is
 * always inspected beside its true neighbours, and a retransmission cannot change what was passed.
 */
#include "stages.h"

#define USUAL_MSS 1460
#define SMALLEST_SEGMENT 36
/* Room for earlier segments of a connection that is picked up in the middle. */
#define PICKUP_SLACK (64u << 10)
/* What is kept of a stream whose acknowledgements take another path. */
#define ONE_WAY_HISTORY (1u << 20)

static u16 announced_mss(const struct tg_packet *p, const u8 *data)
{
	enum {
		END,
		PADDING,
		MSS
	};
	struct tg_view header = { data, p->payload };
	const u8 *option;

	for (u32 at = p->transport + 20; (option = tg_peek(header, at, 4)) && *option != END;) {
		if (*option == MSS && option[1] == 4)
			return tg_be16(option + 2);
		at += *option == PADDING ? 1 : max_t(u8, option[1], 2);
	}
	return 0;
}

static s64 position(const struct tg_stream *stream, u32 seq)
{
	return stream->end + (s32)(seq - stream->origin - (u32)stream->end);
}

static void start(struct tg_stream *stream, u32 origin)
{
	stream->origin = origin;
	stream->started = true;
}

static bool answers(const struct tg_flow *flow, const struct tg_job *job)
{
	const struct tg_stream *client = &flow->stream[!job->side];

	return client->started && job->packet.ack - client->origin <= client->end;
}

/*
 * Picks job->flow. A SYN that does not belong to the known connection opens a successor, which
 * takes over only when the server accepts it. Otherwise a stray SYN would wipe the history.
 */
static bool synchronize(struct tg_worker *worker)
{
	struct tg_job *job = &worker->job;
	const struct tg_packet *p = &job->packet;
	struct tg_flow *flow = job->flow;
	struct tg_stream *own = &flow->stream[job->side];
	u32 origin = p->seq + 1;

	if (!(p->tcp_flags & TG_ACK)) {
		if (own->started ? own->origin == origin && !flow->closed : !flow->established)
			return true;
		job->flow = flow->successor;
		if (!job->flow || job->flow->client != job->side ||
		    job->flow->stream[job->side].origin != origin)
			job->flow = tg_flow_new_successor(worker, flow, job->side);
		return job->flow;
	}
	if (flow->successor && answers(flow->successor, job))
		tg_flow_promote_successor(worker, flow);
	if (own->started && own->origin != origin && (flow->established || own->end))
		return false;
	if (!flow->established && !flow->stream[!job->side].end)
		start(&flow->stream[!job->side], p->ack);
	return answers(flow, job);
}

bool tg_tcp_handshake(struct tg_worker *worker, const u8 *data)
{
	struct tg_job *job = &worker->job;
	const struct tg_packet *p = &job->packet;
	struct tg_stream *own;

	if (!(p->tcp_flags & TG_SYN)) {
		job->flow->established |= tg_establishes(p, job->side == job->flow->client);
		return true;
	}
	if (!synchronize(worker))
		return false;
	own = &job->flow->stream[job->side];
	start(own, p->seq + 1);
	if (!job->flow->established)
		own->mss = announced_mss(p, data);
	return true;
}

static void acknowledge(struct tg_worker *worker, struct tg_stream *stream, s64 upto)
{
	if (upto <= (s64)stream->acked)
		return;
	stream->acked = min_t(u64, upto, stream->end);
	if (stream->finished && (u64)upto > stream->end) {
		stream->store.floor = stream->end;
		tg_store_clear(&stream->store, &worker->memory);
	} else if (stream->acked > TG_CHUNK) {
		tg_store_raise_floor(&stream->store, &worker->memory, stream->acked - TG_CHUNK);
	}
}

static u32 agreed_segment_size(const struct tg_job *job)
{
	const struct tg_stream *stream = job->flow->stream;
	int options = job->packet.payload - job->packet.transport - 20;
	int mss = min_t(int, stream[0].mss ?: USUAL_MSS, stream[1].mss ?: USUAL_MSS);

	return max_t(int, mss - options, SMALLEST_SEGMENT);
}

/* Adds the payload to its stream and inspects it with the stream's bytes around it. */
static enum tg_verdict inspect_data(struct tg_worker *worker, struct tg_shard *shard, s64 at)
{
	struct tg_job *job = &worker->job;
	struct tg_stream *own = &job->flow->stream[job->side];
	s64 stale = max_t(s64, (s64)own->store.floor - at, 0);
	u64 end = at + job->len;
	struct tg_stored stored;
	enum tg_verdict verdict;

	/* Only a keep-alive lies before the SYN, unless that SYN was a decoy. */
	if (at < -1 && !own->picked_up)
		return TG_UNINSPECTED;
	/* The receiver has these bytes already and will discard them. */
	if (stale >= job->len)
		return tg_inspect(worker);
	if (end > own->store.floor + TG_STORE_SPAN)
		return TG_UNINSPECTED;
	while (!tg_store_add(&own->store, &worker->memory, at + stale, job->payload + stale,
			     job->len - stale, &stored))
		if (own->store.islands == TG_MAX_ISLANDS ||
		    !tg_flow_evict(worker, shard, job->flow))
			return TG_UNINSPECTED;

	job->in_stream = true;
	job->fresh = stored.fresh;
	job->before = stale ? 0 : min_t(u64, at - stored.around.start, TG_CHUNK);
	job->after = min_t(u64, stored.around.end - end, TG_CHUNK);
	tg_store_read(&own->store, at - job->before, job->payload - job->before, job->before);
	tg_store_read(&own->store, end, job->payload + job->len, job->after);
	/* The last scan says nothing about these neighbours unless the segment came in order. */
	own->hot |= (u64)at != own->end;
	verdict = tg_inspect(worker);
	own->hot |= end < own->end;
	own->end = max_t(u64, own->end, end);

	/* With two versions of a byte on their way, nobody knows which one the receiver takes. */
	if (verdict == TG_ACCEPTED && stored.last_conflict > own->acked)
		return TG_UNINSPECTED;
	return verdict;
}

enum tg_verdict tg_tcp_inspect(struct tg_worker *worker, struct tg_shard *shard)
{
	struct tg_job *job = &worker->job;
	const struct tg_packet *p = &job->packet;
	struct tg_flow *flow = job->flow;
	struct tg_stream *own = &flow->stream[job->side], *peer = &flow->stream[!job->side];
	enum tg_verdict verdict;
	s64 at;

	if (!own->started) {
		start(own, p->seq - PICKUP_SLACK);
		own->end = PICKUP_SLACK;
		own->picked_up = true;
	}
	at = position(own, p->seq + !!(p->tcp_flags & TG_SYN));
	job->position = at;
	if (job->segment_size == TG_SEGMENTS_BY_MSS)
		job->segment_size = agreed_segment_size(job);
	if (p->tcp_flags & TG_ACK && peer->started)
		acknowledge(worker, peer, position(peer, p->ack));
	if (!peer->seen && own->end > ONE_WAY_HISTORY)
		acknowledge(worker, own, own->end - ONE_WAY_HISTORY);

	verdict = job->len ? inspect_data(worker, shard, at) : tg_inspect(worker);

	if (verdict == TG_ACCEPTED && (u64)at + job->len >= own->end) {
		own->finished = (own->finished && !job->len) || p->tcp_flags & TG_FIN;
		/* Data after a reset shows that the reset was not believed. */
		flow->closed = (flow->closed && !job->len) || p->tcp_flags & TG_RST ||
			       (own->finished && peer->finished);
	}
	return verdict;
}
