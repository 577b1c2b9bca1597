/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Literals that span TCP segments. A stream is a few intervals of bytes that have passed. When new
 * bytes touch an interval, the seam between them is scanned, whatever order they came in.
 */
#pragma once

#include <linux/if_ether.h>

#include "match.h"

#define NONE INTERVALS
/* Keeps an interval's ends comparable as sequence numbers wrap. */
#define LONGEST_INTERVAL (1u << 30)

TG_INLINE bool before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

TG_INLINE u32 edge_len(const struct interval *interval)
{
	return min_t(u32, interval->end - interval->start, EDGE);
}

TG_INLINE void copy_edge(u8 *to, const u8 *from)
{
	for (int i = 0; i < EDGE; i += 8)
		*(tg_any64 *)(to + i) = *(const tg_any64 *)(from + i);
}

/* Loads up to @most bytes of the payload, from sequence number @seq on. */
TG_INLINE bool load(struct __sk_buff *skb, const struct scratch *s, u32 seq, u8 *to, u32 len,
		    u32 most)
{
	u32 at = ETH_HLEN + s->packet.payload + (seq - s->packet.seq);

	return !bpf_skb_load_bytes(skb, at, to, bounded(len - 1, most - 1) + 1);
}

/* Whether the packet differs from an interval's head or tail. */
__noinline int contradicts(struct __sk_buff *skb, const struct interval *interval, bool tail)
{
	struct scratch *s = only_value(&scratches);
	u32 edge, from, to, end;
	u32 i;

	if (!s || !interval)
		return true;
	end = s->packet.seq + s->packet.len - s->packet.payload;
	edge = tail ? interval->end - EDGE : interval->start;
	from = tail ? interval->end - edge_len(interval) : interval->start;
	to = from + edge_len(interval);
	from = before(from, s->packet.seq) ? s->packet.seq : from;
	to = before(end, to) ? end : to;
	if (!before(from, to))
		return false;
	if (!load(skb, s, from, s->data, to - from, EDGE))
		return true;
	copy_edge(s->data + EDGE, tail ? interval->tail : interval->head);
	bpf_for(i, 0, to - from)
		if (s->data[bounded(i, EDGE)] != s->data[EDGE + bounded(from - edge + i, EDGE)])
			return true;
	return false;
}

/* The interval that ends at @seq if @ending, and otherwise the one that starts there, or NONE. */
__noinline int neighbour(const struct stream *stream, u32 seq, bool ending)
{
	for (int i = 0; stream && i < INTERVALS; i++)
		if (stream->intervals[i].used &&
		    (ending ? stream->intervals[i].end : stream->intervals[i].start) == seq)
			return i;
	return NONE;
}

__noinline int vacancy(const struct stream *stream)
{
	for (int i = 0; stream && i < INTERVALS; i++)
		if (!stream->intervals[i].used)
			return i;
	return NONE;
}

/*
 * Adds bytes that no interval holds. To scan the seams, it fills the scratch's data with the left
 * interval's tail, the new bytes (only their two ends if they are long) and the right interval's
 * head.
 */
__noinline int add_piece(struct __sk_buff *skb, struct stream *stream, u32 start, u32 end)
{
	u32 left = neighbour(stream, start, true), right = neighbour(stream, end, false);
	u32 home = left != NONE ? left : right != NONE ? right : vacancy(stream);
	u32 len = end - start, kept = min_t(u32, len, 2 * EDGE), from = EDGE, to = EDGE + kept;
	struct scratch *s = only_value(&scratches);
	struct interval *interval;

	if (!s || !stream || home == NONE || !load(skb, s, start, s->data + EDGE, kept, 2 * EDGE) ||
	    (len > kept && !load(skb, s, end - EDGE, s->data + 2 * EDGE, EDGE, EDGE)))
		return false;
	if (left != NONE) {
		interval = &stream->intervals[bounded(left, INTERVALS - 1)];
		copy_edge(s->data, interval->tail);
		from -= edge_len(interval);
		start = interval->start;
	}
	if (right != NONE) {
		interval = &stream->intervals[bounded(right, INTERVALS - 1)];
		copy_edge(s->data + bounded(to, 3 * EDGE), interval->head);
		to += edge_len(interval);
		end = interval->end;
		interval->used = false;
		scan(EDGE, to, EDGE + kept, EDGE + kept);
	}
	if (from < EDGE)
		scan(from, min_t(u32, to, 2 * EDGE), EDGE, EDGE);

	interval = &stream->intervals[bounded(home, INTERVALS - 1)];
	if (from)
		copy_edge(interval->head, s->data + bounded(from, EDGE));
	if (to - kept < 2 * EDGE)
		copy_edge(interval->tail, s->data + bounded(to - EDGE, 3 * EDGE));
	else
		copy_edge(interval->tail, stream->intervals[bounded(right, INTERVALS - 1)].tail);
	interval->start = end - min_t(u32, end - start, LONGEST_INTERVAL);
	interval->end = end;
	interval->used = true;
	return true;
}

/* Moves next_seq over one interval, or over one gap between them. True for a gap. */
__noinline int advance(const struct stream *stream)
{
	struct scratch *s = only_value(&scratches);
	u32 at, end;

	if (!s || !stream)
		return false;
	at = s->next_seq;
	end = s->packet.seq + s->packet.len - s->packet.payload;
	for (int i = 0; i < INTERVALS; i++) {
		const struct interval *interval = &stream->intervals[i];

		if (interval->used && at - interval->start < interval->end - interval->start) {
			s->next_seq = interval->end;
			return false;
		}
		if (interval->used && interval->start - at - 1 < end - at)
			end = interval->start;
	}
	s->next_seq = end;
	return true;
}

/* Whether the segment differs from bytes that have passed, or overlaps some that cannot be
 * compared. */
__noinline int is_ambiguous(struct __sk_buff *skb, const struct interval *interval, u32 start,
			    u32 end)
{
	if (!interval || !interval->used || !before(start, interval->end) ||
	    !before(interval->start, end))
		return false;
	/* A keep-alive resends the last byte, and may give it any value. */
	if (end - start == 1 && end == interval->end)
		return false;
	/* It fills a gap and ends in the middle of the next interval, whose bytes are not kept. */
	if (before(start, interval->start) && before(interval->start + EDGE, end) &&
	    before(end, interval->end))
		return true;
	return contradicts(skb, interval, false) || contradicts(skb, interval, true);
}

/* False if the packet cannot be fitted into its stream. */
TG_INLINE bool join_stream(struct __sk_buff *skb, struct scratch *s, struct stream *stream)
{
	u32 end = s->packet.seq + s->packet.len - s->packet.payload;

	for (int i = 0; i < INTERVALS; i++)
		if (is_ambiguous(skb, &stream->intervals[i], s->packet.seq, end))
			return false;
	s->next_seq = s->packet.seq;
	for (int i = 0; i <= 2 * INTERVALS && before(s->next_seq, end); i++) {
		u32 at = s->next_seq;

		if (advance(stream) && !add_piece(skb, stream, at, s->next_seq))
			return false;
	}
	return !before(s->next_seq, end);
}
