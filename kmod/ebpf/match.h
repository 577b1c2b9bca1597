/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds literals in the scratch's data and acts on their rules. */
#pragma once

#include "../../sniffer/core/gram.h"
#include "state.h"

#define GROUP 8
#define BLOCK 128

__noinline int in_ranges(u32 first, u32 count, u64 high, u64 low)
{
	const void *base = only_value(&image);
	struct tg_value value = { high, low };
	const struct tg_range *range;
	/* In memory, where the verifier does not follow each path's values. */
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
	const struct tg_rule *rule;

	if (!count || !s || !base)
		return 0;
	rule = item(base, TG_RULES, struct tg_rule, id);
	if (rule->refuses & s->state || id == s->last_alert ||
	    !tg_header_fits(NULL, rule, &s->packet))
		return 0;
	s->last_alert = id;
	count->alerts += !(rule->flags & TG_SILENT);
	if (rule->action == TG_DROP) {
		s->drop = true;
		s->block |= rule->flags & TG_WHOLE_FLOW ||
			    (rule->steps.count && s->packet.proto == TG_TCP);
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
	bucket = item(base, TG_BUCKETS, u32, tg_gram_bucket(gram, head.filter_shift));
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

	if (!s || !base || s->drop)
		return 0;
	data = s->data + bounded(at, CHUNK);
#pragma unroll
	for (int i = 0; i < GROUP; i++)
		if (tg_gram_test(filter_of(base), tg_gram(data + i), head.filter_shift) & 1)
			try_bucket(tg_gram(data + i), at + i);
	return 0;
}

struct scanning {
	const struct scratch *scratch;
	const u32 *filter;
};

static long scan_block(u32 block, struct scanning *scanning)
{
	u32 at = bounded(block, CHUNK / BLOCK - 1) * BLOCK, shift = head.filter_shift;
	const u8 *data = scanning->scratch->data + at;
	const u32 *filter = scanning->filter;

#pragma unroll
	for (int group = 0; group < BLOCK; group += GROUP) {
		u32 any = 0;

#pragma unroll
		for (int i = 0; i < GROUP; i++) {
			any |= tg_gram_test(filter, tg_gram(data + group + i), shift);
			/* Otherwise the compiler reorders the loads and runs out of registers. */
			asm volatile("" : "+r"(any)::"memory");
		}
		if (unlikely(any & 1))
			try_group(at + group);
	}
	return 0;
}

__noinline int scan(u32 from, u32 to, u32 starts_by, u32 ends_past)
{
	struct scratch *s = only_value(&scratches);
	const u8 *base = only_value(&image);
	struct scanning scanning;

	if (!s || !base)
		return 0;
	s->from = from;
	s->to = to;
	s->starts_by = starts_by;
	s->ends_past = ends_past;
	scanning = (struct scanning){ s, filter_of(base) };
	bpf_loop((to + BLOCK - 1) / BLOCK, scan_block, &scanning, 0);
	return 0;
}
