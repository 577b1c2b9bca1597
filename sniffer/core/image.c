// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Checks every index in an image once, so that the packet path need not. */
#include "image.h"

size_t tg_item_size(enum tg_section section)
{
	static const u8 sizes[TG_SECTIONS] = {
		[TG_RULES] = sizeof(struct tg_rule),	   [TG_RANGES] = sizeof(struct tg_range),
		[TG_CHECKS] = sizeof(struct tg_check),	   [TG_STEPS] = sizeof(struct tg_step),
		[TG_EFFECTS] = sizeof(struct tg_effect),   [TG_BYTES] = 1,
		[TG_LITERALS] = sizeof(struct tg_literal), [TG_BUFFERS] = sizeof(struct tg_buffer),
		[TG_CLAUSES] = sizeof(struct tg_clause),
	};

	return sizes[section] ?: sizeof(u32);
}

static bool within(const struct tg_image *image, enum tg_section section, struct tg_span span)
{
	return (u64)span.first + span.count <= image->section[section].count;
}

static bool all_below(const struct tg_image *image, enum tg_section section, u32 limit)
{
	for (u32 i = 0; i < image->section[section].count; i++)
		if (*tg_item(image, section, u32, i) >= limit)
			return false;
	return true;
}

static bool step_valid(const struct tg_image *image, const struct tg_step *step)
{
	for (int i = 0; i < TG_OPERANDS; i++)
		if (step->variables >> i & 1 && (u64)step->operand[i] >= TG_MAX_EXTRACTED)
			return false;
	if (step->kind == TG_REGEX || step->kind == TG_BASE64)
		return image->target == TG_SNIFFER;
	if (step->kind == TG_CONTENT)
		return step->text.count && within(image, TG_BYTES, step->text);
	return step->target < TG_MAX_EXTRACTED;
}

static bool steps_valid(const struct tg_image *image, struct tg_span steps)
{
	if (!within(image, TG_STEPS, steps) || steps.count > TG_MAX_STEPS)
		return false;
	for (u32 i = 0; i < steps.count; i++)
		if (!step_valid(image, tg_item(image, TG_STEPS, struct tg_step, steps.first + i)))
			return false;
	return true;
}

static bool rule_valid(const struct tg_image *image, const struct tg_rule *rule)
{
	if (!within(image, TG_RANGES, rule->src) || !within(image, TG_RANGES, rule->dst) ||
	    !within(image, TG_RANGES, rule->sport) || !within(image, TG_RANGES, rule->dport) ||
	    !within(image, TG_CHECKS, rule->checks) || !within(image, TG_EFFECTS, rule->effects) ||
	    !within(image, TG_CLAUSES, rule->clauses) || !steps_valid(image, rule->steps) ||
	    (rule->threshold && !image->has_trackers))
		return false;
	for (u32 i = 0; i < rule->clauses.count; i++) {
		const struct tg_clause *clause =
			tg_item(image, TG_CLAUSES, struct tg_clause, rule->clauses.first + i);

		if (clause->buffer >= image->section[TG_BUFFERS].count ||
		    !steps_valid(image, clause->steps))
			return false;
	}
	return true;
}

static bool variables_valid(const struct tg_image *image)
{
	for (u32 i = 0; i < image->section[TG_CHECKS].count; i++) {
		const struct tg_check *check = tg_item(image, TG_CHECKS, struct tg_check, i);
		enum tg_variable_kind kind = tg_tested_kind(check);

		if (kind != TG_VARIABLE_KINDS && check->b >= image->variables[kind])
			return false;
	}
	for (u32 i = 0; i < image->section[TG_EFFECTS].count; i++) {
		const struct tg_effect *effect = tg_item(image, TG_EFFECTS, struct tg_effect, i);

		if (effect->kind >= TG_VARIABLE_KINDS ||
		    effect->variable >= image->variables[effect->kind])
			return false;
	}
	for (int kind = 0; kind < TG_VARIABLE_KINDS; kind++)
		if (image->variables[kind] > TG_MAX_VARIABLES)
			return false;
	return !image->variables[TG_XBITS] || image->has_trackers;
}

static bool prefilter_valid(const struct tg_image *image, const struct tg_prefilter *prefilter)
{
	u32 words;

	if (prefilter->shift < 8 || prefilter->shift >= 32)
		return false;
	words = 1u << (32 - prefilter->shift);
	return within(image, TG_LITERALS, prefilter->literals) &&
	       within(image, TG_DIRECT_RULES, prefilter->direct) &&
	       within(image, TG_FILTER, (struct tg_span){ prefilter->filter, words }) &&
	       within(image, TG_BUCKETS, (struct tg_span){ prefilter->buckets, words + 1 });
}

static bool literals_valid(const struct tg_image *image)
{
	u32 count = image->section[TG_LITERALS].count;

	for (u32 i = 0; i < count; i++) {
		const struct tg_literal *literal =
			tg_item(image, TG_LITERALS, struct tg_literal, i);

		if (!within(image, TG_BYTES, literal->text) ||
		    !within(image, TG_LITERAL_RULES, literal->rules) ||
		    literal->text.count > TG_MAX_LITERAL ||
		    (u32)literal->gram_at + TG_GRAM > literal->text.count)
			return false;
	}
	for (u32 i = 0; i < image->section[TG_BUFFERS].count; i++)
		if (!prefilter_valid(image,
				     &tg_item(image, TG_BUFFERS, struct tg_buffer, i)->prefilter))
			return false;
	return prefilter_valid(image, &image->payload) && all_below(image, TG_BUCKETS, count + 1);
}

bool tg_image_valid(const struct tg_image *image, size_t size, enum tg_target target)
{
	u32 rules;

	if (size < sizeof(*image) || size > TG_IMAGE_MAX || image->magic != TG_IMAGE_MAGIC ||
	    image->size != size || image->target != target || image->overlap > TG_CHUNK)
		return false;
	for (int i = 0; i < TG_SECTIONS; i++) {
		struct tg_span section = image->section[i];

		if (section.first % 8 ||
		    section.first + (u64)section.count * tg_item_size(i) > size)
			return false;
	}
	rules = image->section[TG_RULES].count;
	for (u32 i = 0; i < rules; i++)
		if (!rule_valid(image, tg_item(image, TG_RULES, struct tg_rule, i)))
			return false;
	return variables_valid(image) && literals_valid(image) &&
	       image->section[TG_DIRECT_RULES].count <= rules &&
	       (target == TG_SNIFFER || image->payload_rules == rules) &&
	       all_below(image, TG_LITERAL_RULES, rules) &&
	       all_below(image, TG_DIRECT_RULES, rules);
}
