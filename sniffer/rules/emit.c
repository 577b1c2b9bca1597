// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Lays the enforced rules out as an image, with the tables that the prefilters need. */
#include "../core/gram.h"
#include "ruleset.h"

#include <stdlib.h>
#include <string.h>

/* Words in the filter for each gram. A random gram passes about once in 32 * WORDS_PER_GRAM. */
#define WORDS_PER_GRAM 16
#define MIN_FILTER_BITS 10
#define MAX_FILTER_BITS 16

#define PAYLOAD (~0u) /* in the place of a buffer's number */

/* A rule, and the literal that it waits for. */
struct use {
	struct tg_literal literal; /* empty for a direct rule */
	u32 rule, buffer;
};

struct layout {
	const struct tg_ruleset *set;
	struct tg_image head;
	tg_list(struct tg_rule) rules;
	tg_list(struct use) uses;
	tg_list(struct tg_buffer) buffers;
	tg_list(struct tg_literal) literals;
	tg_list(u32) literal_rules, direct, port_edges, filter, buckets;
	tg_list(u8) image;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Rules that only change variables come first, then those that also test some, then the rest. */
static int flowbit_rank(const struct tg_ruleset *set, const struct tg_rule *rule)
{
	bool tests = false;

	for (u32 i = 0; i < rule->checks.count; i++)
		tests |= tg_tested_kind(&set->checks.items[rule->checks.first + i]) !=
			 TG_VARIABLE_KINDS;
	return rule->effects.count ? tests : 3 - tests;
}

static int by_precedence(const void *a, const void *b, void *context)
{
	const struct tg_ruleset *set = context;
	const struct tg_rule *x = a, *y = b;
	const struct tg_source *p = &set->sources.items[x->source],
			       *q = &set->sources.items[y->source];

	return COMPARE(!!x->clauses.count, !!y->clauses.count) ?: COMPARE(x->action, y->action) ?: COMPARE(flowbit_rank(set, x), flowbit_rank(set, y)) ?: COMPARE(p->priority, q->priority) ?: COMPARE(x->sid, y->sid) ?: COMPARE(x->gid, y->gid);
}

static int by_text(const void *a, const void *b, void *context)
{
	const struct tg_literal *x = a, *y = b;
	const u8 *bytes = context;

	if (!x->text.count || x->text.count != y->text.count)
		return COMPARE(x->text.count, y->text.count);
	return COMPARE(x->nocase, y->nocase)
		       ?: memcmp(bytes + x->text.first, bytes + y->text.first, x->text.count);
}

static int by_buffer_and_text(const void *a, const void *b, void *bytes)
{
	const struct use *x = a, *y = b;

	return COMPARE(x->buffer, y->buffer) ?: by_text(a, b, bytes) ?: COMPARE(x->rule, y->rule);
}

static int by_bucket(const void *a, const void *b, void *shift)
{
	const struct tg_literal *x = a, *y = b;

	return COMPARE(tg_gram_bucket(x->gram, *(u32 *)shift),
		       tg_gram_bucket(y->gram, *(u32 *)shift))
		       ?: COMPARE(x->rules.first, y->rules.first);
}

#define SORT(list, order, context)                                                                 \
	((list).count ? qsort_r((list).items, (list).count, sizeof(*(list).items), order, context) \
		      : (void)0)

static void mark_port_edges(const struct tg_ruleset *set, struct tg_span ports, bool *is_edge)
{
	for (u32 i = 0; i < ports.count; i++) {
		is_edge[set->ranges.items[ports.first + i].first.low] = true;
		is_edge[set->ranges.items[ports.first + i].last.low + 1] = true;
	}
}

/* Nearly every message has the same few values in these, so their literals filter little. */
static bool is_predictable(enum tg_field field)
{
	return field == TG_HTTP_METHOD || field == TG_HTTP_PROTOCOL ||
	       field == TG_HTTP_STATUS_CODE || field == TG_HTTP_HEADER_NAMES ||
	       field == TG_HTTP_CONTENT_TYPE;
}

static struct use choose_literal(const struct tg_ruleset *set, const struct tg_rule *rule)
{
	struct use use = { .buffer = PAYLOAD };
	const struct tg_step *best = NULL;
	u32 best_score = 0;

	if (!rule->clauses.count)
		best = tg_best_content(set, rule->steps, &best_score);
	for (u32 i = 0; i < rule->clauses.count; i++) {
		const struct tg_clause *clause = &set->clauses.items[rule->clauses.first + i];
		u32 score;
		const struct tg_step *content = tg_best_content(set, clause->steps, &score);

		if (content && is_predictable(set->buffers.items[clause->buffer].field))
			score /= 4;
		if (!i || score > best_score) {
			best = content;
			best_score = score;
			use.buffer = clause->buffer;
		}
	}
	if (best) {
		use.literal.text = tg_literal_of(best);
		use.literal.nocase = !!(best->flags & TG_NOCASE);
	}
	return use;
}

static void sort_rules(struct layout *l)
{
	const struct tg_ruleset *set = l->set;
	bool *is_edge = tg_must(calloc(65537, sizeof(bool)));

	tg_each(source, set->sources) {
		if (source->reason)
			continue;
		*tg_push(l->rules) = source->rule;
		if (source->rule.application)
			l->head.has_applications = true;
	}
	SORT(l->rules, by_precedence, (void *)set);

	tg_each(rule, l->rules) {
		struct use use = choose_literal(set, rule);

		use.rule = rule - l->rules.items;
		*tg_push(l->uses) = use;
		l->head.payload_rules += !rule->clauses.count;
		l->head.has_trackers |= rule->threshold != TG_NO_THRESHOLD;
		for (u32 i = 0; i < rule->steps.count; i++)
			l->head.overlap = max_t(u32, l->head.overlap,
						set->steps.items[rule->steps.first + i].text.count);
		if (use.buffer == PAYLOAD && !use.literal.text.count) {
			mark_port_edges(set, rule->sport, is_edge);
			mark_port_edges(set, rule->dport, is_edge);
		}
	}
	SORT(l->uses, by_buffer_and_text, set->bytes.items);
	for (u32 port = 0; port < 65536; port++)
		if (is_edge[port])
			*tg_push(l->port_edges) = port;
	free(is_edge);
}

static void gather_literals(struct layout *l, u32 buffer, struct tg_prefilter *prefilter)
{
	struct tg_literal *last = NULL;

	prefilter->literals.first = l->literals.count;
	prefilter->direct.first = l->direct.count;
	tg_each(use, l->uses) {
		if (use->buffer != buffer)
			continue;
		if (!use->literal.text.count) {
			*tg_push(l->direct) = use->rule;
			prefilter->direct.count++;
			continue;
		}
		if (!last || by_text(last, use, l->set->bytes.items)) {
			last = tg_push(l->literals);
			*last = use->literal;
			last->rules.first = l->literal_rules.count;
			prefilter->literals.count++;
		}
		last->rules.count++;
		*tg_push(l->literal_rules) = use->rule;
	}
}

/* A guess at how often a gram turns up in traffic: padding most, then plain words. */
static u32 commonness(const u8 *gram)
{
	/* Long runs of one byte would hit at every place. */
	u32 score = tg_gram(gram) == (gram[0] | 0x20u) * 0x01010101 ? 100 : 0;

	for (int i = 0; i < TG_GRAM; i++) {
		if (!gram[i] || gram[i] == 0xff || memchr(gram, gram[i], i))
			score += 3;
		else if (strchr(" etaoinsr\r\n", tg_lower(gram[i])))
			score += 2;
		else
			score += gram[i] >= ' ' && gram[i] <= '~';
	}
	return score;
}

static void admit(u32 *filter, u32 shift, const u8 *text)
{
	u32 gram = tg_gram(text);

	filter[tg_gram_bucket(gram, shift)] |= 1u << (gram & 31);
}

static void admit_literal(u32 *filter, u32 shift, const struct tg_literal *literal, const u8 *text)
{
	admit(filter, shift, text + literal->gram_at);
	if (literal->text.count > TG_GRAM) {
		admit(filter, shift, text + literal->gram_at + 1);
		return;
	}
	/* A 4-byte literal's second gram ends in the byte after it, so admit all 256. */
	for (int next = 0; next < 256; next++)
		admit(filter, shift, (u8[]){ text[1], text[2], text[3], next });
}

/* Picks the gram that is rare in traffic and shares its bucket with the fewest other literals. */
static void choose_gram(struct tg_literal *literal, const u8 *text, const u32 *sizes, u32 shift)
{
	u32 best = ~0u, second = literal->text.count > TG_GRAM;

	for (u32 at = 0; at + second + TG_GRAM <= literal->text.count; at++) {
		u32 gram = tg_gram(text + at);
		u32 cost = commonness(text + at) + commonness(text + at + second) +
			   4 * sizes[tg_gram_bucket(gram, shift)];

		if (cost < best) {
			best = cost;
			literal->gram = gram;
			literal->gram_at = at;
		}
	}
}

static struct tg_prefilter build_prefilter(struct layout *l, u32 buffer)
{
	struct tg_prefilter prefilter = { .filter = l->filter.count, .buckets = l->buckets.count };
	u32 bits = MIN_FILTER_BITS, grams = 0, *filter, *buckets;
	struct {
		struct tg_literal *items;
		size_t count;
	} literals = { 0 };

	gather_literals(l, buffer, &prefilter);
	literals.count = prefilter.literals.count;
	if (literals.count)
		literals.items = l->literals.items + prefilter.literals.first;
	tg_each(literal, literals)
		grams += literal->text.count > TG_GRAM ? 2 : 129;
	while (bits < MAX_FILTER_BITS && 1u << bits < grams * WORDS_PER_GRAM)
		bits++;
	prefilter.shift = 32 - bits;
	filter = tg_extend(l->filter, 1u << bits);
	buckets = tg_extend(l->buckets, (1u << bits) + 1);

	/* Each bucket's size goes into the next one's place, and a running sum then gives the
	 * starts. */
	tg_each(literal, literals) {
		const u8 *text = l->set->bytes.items + literal->text.first;

		choose_gram(literal, text, buckets + 1, prefilter.shift);
		buckets[1 + tg_gram_bucket(literal->gram, prefilter.shift)]++;
		admit_literal(filter, prefilter.shift, literal, text);
	}
	buckets[0] = prefilter.literals.first;
	for (u32 i = 1; i <= 1u << bits; i++)
		buckets[i] += buckets[i - 1];
	SORT(literals, by_bucket, &prefilter.shift);
	return prefilter;
}

static void append(struct layout *l, enum tg_section section, const void *items, size_t count)
{
	size_t size = count * tg_item_size(section), padded = (size + 63) & ~(size_t)63;
	u8 *room;

	l->head.section[section] = (struct tg_span){ l->image.count, count };
	room = tg_extend(l->image, padded);
	if (size)
		memcpy(room, items, size);
}

struct tg_image *tg_ruleset_image(const struct tg_ruleset *set)
{
	struct layout l = {
		.set = set,
		.head = { TG_IMAGE_MAGIC, .target = set->target, .overlap = TG_CHUNK / 3 },
	};

	sort_rules(&l);
	for (int kind = 0; kind < TG_VARIABLE_KINDS; kind++)
		l.head.variables[kind] = set->variables[kind].count;
	l.head.has_trackers |= l.head.variables[TG_XBITS] > 0;
	l.head.payload = build_prefilter(&l, PAYLOAD);
	for (u32 i = 0; set->target == TG_SNIFFER && i < set->buffers.count; i++) {
		struct tg_buffer buffer = set->buffers.items[i];

		buffer.prefilter = build_prefilter(&l, i);
		*tg_push(l.buffers) = buffer;
	}

#define APPEND(section, list) append(&l, section, (list).items, (list).count)
#define MOVE(section, list) (APPEND(section, list), free((list).items))
	tg_extend(l.image, (sizeof(l.head) + 63) & ~(size_t)63);
	MOVE(TG_FILTER, l.filter);
	MOVE(TG_BUCKETS, l.buckets);
	MOVE(TG_RULES, l.rules);
	MOVE(TG_LITERALS, l.literals);
	MOVE(TG_LITERAL_RULES, l.literal_rules);
	MOVE(TG_DIRECT_RULES, l.direct);
	MOVE(TG_PORT_EDGES, l.port_edges);
	MOVE(TG_BUFFERS, l.buffers);
	APPEND(TG_CLAUSES, set->clauses);
	APPEND(TG_RANGES, set->ranges);
	APPEND(TG_CHECKS, set->checks);
	APPEND(TG_STEPS, set->steps);
	APPEND(TG_EFFECTS, set->effects);
	APPEND(TG_BYTES, set->bytes);
	tg_extend(l.image, TG_IMAGE_PADDING);
	free(l.uses.items);
	l.head.size = l.image.count;
	return memcpy(l.image.items, &l.head, sizeof(l.head));
}
