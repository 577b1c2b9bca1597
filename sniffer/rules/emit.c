// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Lays the enforced rules out as an image, with the tables that the prefilters need. */
#include "../core/gram.h"
#include "ruleset.h"

#include <stdlib.h>
#include <string.h>

/* Filter words for each gram. About one random gram in 32 times this many passes. */
#define WORDS_PER_GRAM 16
#define MIN_FILTER_BITS 10
#define MAX_FILTER_BITS 16

/* A literal and one rule that waits for it. */
struct use {
	struct tg_literal literal;
	u32 rule;
};

struct layout {
	const struct tg_ruleset *set;
	struct tg_image head;
	tg_list(struct tg_rule) rules;
	tg_list(struct use) uses;
	tg_list(struct tg_literal) literals;
	tg_list(u32) literal_rules, direct, port_edges, filter, buckets;
	tg_list(u8) image;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Rules that only set flowbits go first, and those that only test them after all that set any. */
static int flowbit_rank(const struct tg_ruleset *set, const struct tg_rule *rule)
{
	bool tests = false;

	for (u32 i = 0; i < rule->checks.count; i++)
		tests |= set->checks.items[rule->checks.first + i].field == TG_FLOWBIT;
	return rule->effects.count ? tests : 3 - tests;
}

static int by_precedence(const void *a, const void *b, void *context)
{
	const struct tg_ruleset *set = context;
	const struct tg_rule *x = a, *y = b;
	const struct tg_source *p = &set->sources.items[x->source],
			       *q = &set->sources.items[y->source];

	return COMPARE(x->action, y->action) ?: COMPARE(flowbit_rank(set, x), flowbit_rank(set, y)) ?:
	       COMPARE(p->priority, q->priority) ?: COMPARE(p->sid, q->sid) ?: COMPARE(p->gid, q->gid);
}

static int by_text(const void *a, const void *b, void *context)
{
	const struct tg_literal *x = a, *y = b;
	const u8 *bytes = context;

	return COMPARE(x->nocase, y->nocase) ?: COMPARE(x->text.count, y->text.count) ?:
	       memcmp(bytes + x->text.first, bytes + y->text.first, x->text.count);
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

static void sort_rules(struct layout *l)
{
	const struct tg_ruleset *set = l->set;
	bool *is_edge = tg_must(calloc(65537, sizeof(bool)));

	tg_each(source, set->sources)
		if (!source->reason)
			*tg_push(l->rules) = source->rule;
	SORT(l->rules, by_precedence, (void *)set);

	tg_each(rule, l->rules) {
		const struct tg_step *content = tg_best_content(set, rule);
		u32 id = rule - l->rules.items;

		l->head.has_thresholds |= rule->threshold != TG_NO_THRESHOLD;
		for (u32 i = 0; i < rule->steps.count; i++)
			l->head.overlap = max_t(u32, l->head.overlap,
						set->steps.items[rule->steps.first + i].text.count);
		if (content) {
			struct use *use = tg_push(l->uses);

			use->literal.text = tg_literal_of(content);
			use->literal.nocase = !!(content->flags & TG_NOCASE);
			use->rule = id;
		} else {
			*tg_push(l->direct) = id;
			mark_port_edges(set, rule->sport, is_edge);
			mark_port_edges(set, rule->dport, is_edge);
		}
	}
	for (u32 port = 0; port < 65536; port++)
		if (is_edge[port])
			*tg_push(l->port_edges) = port;
	free(is_edge);
}

static void gather_literals(struct layout *l)
{
	u8 *bytes = l->set->bytes.items;
	struct tg_literal *last = NULL;

	SORT(l->uses, by_text, bytes);
	tg_each(use, l->uses) {
		if (!last || by_text(last, use, bytes)) {
			last = tg_push(l->literals);
			*last = use->literal;
			last->rules.first = l->literal_rules.count;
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

static void admit(struct layout *l, const u8 *text)
{
	u32 gram = tg_gram(text);

	l->filter.items[tg_gram_bucket(gram, l->head.filter_shift)] |= 1u << (gram & 31);
}

static void admit_literal(struct layout *l, const struct tg_literal *literal, const u8 *text)
{
	admit(l, text + literal->gram_at);
	if (literal->text.count > TG_GRAM) {
		admit(l, text + literal->gram_at + 1);
		return;
	}
	/* The second gram of so short a literal ends in whatever follows it. */
	for (int next = 0; next < 256; next++)
		admit(l, (u8[]){ text[1], text[2], text[3], next });
}

static void build_filter(struct layout *l)
{
	u32 bits = MIN_FILTER_BITS, grams = 0, shift, *sizes;

	tg_each(literal, l->literals)
		grams += literal->text.count > TG_GRAM ? 2 : 129;
	while (bits < MAX_FILTER_BITS && 1u << bits < grams * WORDS_PER_GRAM)
		bits++;
	shift = l->head.filter_shift = 32 - bits;
	tg_extend(l->filter, 1u << bits);
	sizes = tg_extend(l->buckets, (1u << bits) + 1) + 1;

	tg_each(literal, l->literals) {
		const u8 *text = l->set->bytes.items + literal->text.first;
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
		sizes[tg_gram_bucket(literal->gram, shift)]++;
		admit_literal(l, literal, text);
	}
	for (u32 i = 1; i < 1u << bits; i++)
		sizes[i] += sizes[i - 1];
	SORT(l->literals, by_bucket, &shift);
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
		.head = { TG_IMAGE_MAGIC, .shell = set->shell, .flowbits = set->flowbits.count,
			  .overlap = TG_CHUNK / 3 },
	};

	sort_rules(&l);
	gather_literals(&l);
	build_filter(&l);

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
