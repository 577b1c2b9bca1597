// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "tcp.h"

#define USUAL_MSS 1460
#define SMALLEST_SEGMENT 36
/* Room for earlier segments of a connection that is picked up in the middle. */
#define PICKUP_SLACK (64u << 10)
/* How much is kept of a stream while no packet of the other direction has been seen. */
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
static bool synchronize(struct tg_job *job)
{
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
			job->flow = tg_flow_new_successor(job->shard, job->thread, flow, job->side);
		return job->flow;
	}
	if (flow->successor && answers(flow->successor, job))
		tg_flow_promote_successor(job->shard, job->thread, flow);
	if (own->started && own->origin != origin && (flow->established || own->end))
		return false;
	if (!flow->established && !flow->stream[!job->side].end)
		start(&flow->stream[!job->side], p->ack);
	return answers(flow, job);
}

bool tg_tcp_handshake(struct tg_job *job, const u8 *data)
{
	const struct tg_packet *p = &job->packet;
	struct tg_stream *own;

	if (!(p->tcp_flags & TG_SYN)) {
		/* As in Suricata, the handshake's last ACK is not yet established. */
		bool established = job->flow->established || job->len;

		job->state |= established ? TG_ESTABLISHED : TG_NOT_ESTABLISHED;
		job->flow->established |= tg_establishes(p, job->side == job->flow->client);
		return true;
	}
	if (!synchronize(job))
		return false;
	own = &job->flow->stream[job->side];
	start(own, p->seq + 1);
	job->state |= job->flow->established ? TG_ESTABLISHED : TG_NOT_ESTABLISHED;
	if (!job->flow->established)
		own->mss = announced_mss(p, data);
	return true;
}

/* Whether the stream's FIN follows its last byte directly. */
static bool is_finished(const struct tg_stream *stream)
{
	return stream->past_fin == stream->end + 1;
}

static void acknowledge(struct tg_memory *memory, struct tg_stream *stream, s64 upto)
{
	if (upto <= (s64)stream->acked)
		return;
	stream->acked = min_t(u64, upto, stream->end);
	if (is_finished(stream) && (u64)upto == stream->past_fin) {
		stream->reassembly.floor = stream->end;
		tg_reassembly_clear(&stream->reassembly, memory);
	} else if (stream->acked > TG_CHUNK) {
		tg_reassembly_raise_floor(&stream->reassembly, memory, stream->acked - TG_CHUNK);
	}
}

static u32 agreed_segment_size(const struct tg_job *job)
{
	const struct tg_stream *stream = job->flow->stream;
	int options = job->packet.payload - job->packet.transport - 20;
	int mss = min_t(int, stream[0].mss ?: USUAL_MSS, stream[1].mss ?: USUAL_MSS);

	return max_t(int, mss - options, SMALLEST_SEGMENT);
}

static bool add_data(struct tg_job *job, s64 at)
{
	struct tg_stream *own = &job->flow->stream[job->side];
	struct tg_reassembly *reassembly = &own->reassembly;
	s64 stale = max_t(s64, (s64)reassembly->floor - at, 0);
	u64 end = at + job->len;
	struct tg_added added;

	/* Only a keep-alive has data before the SYN. Other data there shows a forged SYN. */
	if (at < -1 && !own->picked_up)
		return false;
	/* The receiver has these bytes already and will discard them. */
	if (stale >= job->len)
		return true;
	if (end > reassembly->floor + TG_REASSEMBLY_SPAN)
		return false;
	while (!tg_reassembly_add(reassembly, &job->thread->memory, at + stale,
				  job->payload + stale, job->len - stale, &added))
		if (reassembly->intervals == TG_MAX_INTERVALS ||
		    !tg_flow_evict(job->shard, job->thread))
			return false;

	job->in_stream = true;
	job->fresh = added.fresh;
	job->conflicting = added.last_conflict > own->acked;
	job->before = stale ? 0 : min_t(u64, at - added.around.start, TG_CHUNK);
	job->after = min_t(u64, added.around.end - end, TG_CHUNK);
	tg_reassembly_read(reassembly, at - job->before, job->payload - job->before, job->before);
	tg_reassembly_read(reassembly, end, job->payload + job->len, job->after);
	/* Out of order, its neighbours are not the bytes that were scanned last, so scan them too.
	 */
	own->hot |= (u64)at != own->end;
	return true;
}

bool tg_tcp_receive(struct tg_job *job)
{
	const struct tg_packet *p = &job->packet;
	struct tg_stream *own = &job->flow->stream[job->side];
	struct tg_stream *peer = &job->flow->stream[!job->side];
	struct tg_memory *memory = &job->thread->memory;

	if (!own->started) {
		start(own, p->seq - PICKUP_SLACK);
		own->end = own->parsed = PICKUP_SLACK;
		own->picked_up = true;
	}
	job->position = position(own, p->seq + !!(p->tcp_flags & TG_SYN));
	if (job->segment_size == TG_SEGMENTS_BY_MSS)
		job->segment_size = agreed_segment_size(job);
	/* A receiver takes neither data nor an acknowledgement from a reset. */
	if (p->tcp_flags & TG_RST)
		return true;
	if (p->tcp_flags & TG_ACK && peer->started)
		acknowledge(memory, peer, position(peer, p->ack));
	if (!peer->seen && own->end > ONE_WAY_HISTORY)
		acknowledge(memory, own, own->end - ONE_WAY_HISTORY);
	return !job->len || add_data(job, job->position);
}

/* Receivers ignore a reset unless it has exactly the next sequence number (RFC 5961). */
static bool resets(const struct tg_stream *stream, u64 at)
{
	return stream->reassembly.intervals <= 1 &&
	       (at == stream->end || (is_finished(stream) && at == stream->past_fin));
}

void tg_tcp_finish(struct tg_job *job)
{
	struct tg_flow *flow = job->flow;
	struct tg_stream *own = &flow->stream[job->side], *peer = &flow->stream[!job->side];
	u64 end = job->position + job->len;

	if (job->in_stream) {
		own->hot |= end < own->end;
		own->end = max_t(u64, own->end, end);
	}
	/* Two versions of a byte would be in flight, and the receiver might take either. */
	if (job->verdict == TG_ACCEPTED && job->conflicting)
		job->verdict = TG_UNINSPECTED;
	if (job->verdict != TG_ACCEPTED)
		return;
	if (job->packet.tcp_flags & TG_RST) {
		flow->closed |= resets(own, job->position);
		return;
	}
	if (job->packet.tcp_flags & TG_FIN && end >= own->end)
		own->past_fin = end + 1;
	/* New data after a reset shows that the receiver ignored the reset. */
	flow->closed = (flow->closed && !job->fresh) || (is_finished(own) && is_finished(peer));
}
