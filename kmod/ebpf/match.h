/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds literals in the scratch's data and acts on their rules. */
#pragma once

#include "../../sniffer/core/gram.h"
#include "state.h"

#define GROUP 16
#define BLOCK 256

__noinline int in_ranges(u32 first, u32 count, u64 high, u64 low)
{
	const void *base = only_value(&image);
	struct tg_value value = { high, low };
	const struct tg_range *range;
	/* The search keeps its bounds in map memory, or the verifier would explore every path. */
	struct scratch *s = only_value(&scratches);

	if (!base || !s)
		return false;
	s->search = (struct tg_span){ first, count };
	bpf_repeat(32) {
		u32 half = s->search.count / 2;

		if (!half)
			break;
		range = item(base, TG_RANGES, struct tg_range, s->search.first + half);
		if (!tg_below(value, range->first))
			s->search.first += half;
		s->search.count -= half;
		asm volatile("" ::: "memory");
	}
	range = item(base, TG_RANGES, struct tg_range, s->search.first);
	return !tg_below(value, range->first) && !tg_below(range->last, value);
}

#define tg_in_ranges(image, set, value) \
	in_ranges((set).first, (set).count, (value).high, (value).low)
#include "../../sniffer/core/header.h"

__noinline int try_rule(u32 id)
{
	struct tg_counters *count = only_value(&counters);
	struct scratch *s = only_value(&scratches);
	const void *base = only_value(&image);
	struct tg_rule_counters *own;
	const struct tg_rule *rule;

	if (!count || !s || !base)
		return 0;
	rule = item(base, TG_RULES, struct tg_rule, id);
	if (rule->refuses & s->state || id == s->last_alert ||
	    !tg_header_fits(NULL, rule, &s->packet))
		return 0;
	s->last_alert = id;
	own = bpf_map_lookup_elem(&rule_counters, &id);
	if (!own)
		return 0;
	if (!(rule->flags & TG_SILENT)) {
		count->alerts++;
		__sync_fetch_and_add(&own->alerts, 1);
	}
	if (rule->action == TG_DROP) {
		__sync_fetch_and_add(&own->drops, 1);
		s->drop = true;
		s->block |= rule->flags & TG_WHOLE_FLOW ||
			    (rule->steps.count && s->packet.proto == TG_TCP &&
			     !(s->packet.tcp_flags & TG_RST));
	}
	return 0;
}

/* Tries the rules that a section lists. */
TG_INLINE void try_rules(const void *base, enum tg_section section, u32 first, u32 count)
{
	u32 i;

	bpf_for(i, 0, count)
		try_rule(*item(base, section, u32, first + i));
}

TG_INLINE bool same(const u8 *data, const u8 *text, u32 len, bool nocase)
{
	for (u32 at = 0; at < EDGE && at < len; at += 8) {
		u64 word = *(const tg_any64 *)(data + at);
		u64 differs = (nocase ? tg_lower64(word) : word) ^ *(const tg_any64 *)(text + at);

		if (len - at < 8 ? differs << (8 - (len - at)) * 8 : differs)
			return false;
	}
	return true;
}

__noinline int try_literal(u32 id, u32 at)
{
	struct scratch *s = only_value(&scratches);
	const void *base = only_value(&image);
	const struct tg_literal *literal;
	u32 start, end;

	if (!s || !base)
		return 0;
	literal = item(base, TG_LITERALS, struct tg_literal, id);
	start = at - literal->gram_at;
	end = start + literal->text.count;
	if (start < s->from || start >= s->starts_by || end > s->to || end <= s->ends_past)
		return 0;
	if (s->datagram_size && (s->payload_at + start) / s->datagram_size !=
					(s->payload_at + end - 1) / s->datagram_size)
		return 0;
	if (same(s->data + bounded(start, CHUNK), item(base, TG_BYTES, u8, literal->text.first),
		 literal->text.count, literal->nocase))
		try_rules(base, TG_LITERAL_RULES, literal->rules.first, literal->rules.count);
	return 0;
}

__noinline int try_bucket(u32 gram, u32 at)
{
	const void *base = only_value(&image);
	const u32 *bucket;
	u32 id;

	if (!base)
		return 0;
	bucket = item(base, TG_BUCKETS, u32, tg_gram_bucket(gram, head.payload.shift));
	if (bucket[1] - bucket[0] == 1) {
		if (item(base, TG_LITERALS, struct tg_literal, bucket[0])->gram == gram)
			try_literal(bucket[0], at);
		return 0;
	}
	bpf_for(id, bucket[0], bucket[1])
		if (item(base, TG_LITERALS, struct tg_literal, id)->gram == gram)
			try_literal(id, at);
	return 0;
}

TG_INLINE const u32 *filter_of(const u8 *base)
{
	return (const u32 *)(base + head.section[TG_FILTER].first);
}

__noinline int try_group(u32 at)
{
	const struct scratch *s = only_value(&scratches);
	const u8 *base = only_value(&image), *data;
	u32 hits;

	if (!s || !base || s->drop)
		return 0;
	data = s->data + bounded(at, CHUNK);
	hits = tg_gram_places(filter_of(base), data, GROUP, head.payload.shift);
#pragma unroll
	for (int i = 0; i < GROUP; i++)
		if (hits >> i & 1)
			try_bucket(tg_gram(data + i), at + i);
	return 0;
}

__noinline int scan(u32 from, u32 to, u32 starts_by, u32 ends_past)
{
	struct scratch *s = only_value(&scratches);
	const u8 *base = only_value(&image);
	u32 block, shift = head.payload.shift;

	if (!s || !base)
		return 0;
	s->from = from;
	s->to = to;
	s->starts_by = starts_by;
	s->ends_past = ends_past;
	bpf_for(block, 0, (to + BLOCK - 1) / BLOCK) {
		u32 at = bounded(block, CHUNK / BLOCK - 1) * BLOCK;
		const u8 *data = s->data + at;

#pragma unroll
		for (int group = 0; group < BLOCK; group += GROUP)
			if (unlikely(tg_gram_any(filter_of(base), data + group, GROUP, shift)))
				try_group(at + group);
	}
	return 0;
}
