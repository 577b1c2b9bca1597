// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The content keyword and its modifiers, and what all payload keywords share. */
#include "parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_REACH (1 << 20)

struct tg_step *tg_add_step_to(struct tg_parser *parser, enum tg_step_kind kind, u32 clause)
{
	struct tg_step *step = tg_push(parser->set->steps);

	if (parser->rule->steps.count < TG_MAX_STEPS)
		parser->notes.clause_of[parser->rule->steps.count] = clause;
	else
		tg_decline(parser->source, "has more than %d payload keywords", TG_MAX_STEPS);
	if (parser->notes.decoded_clause == clause + 1 && !parser->notes.in_decoded)
		tg_decline(parser->source, "tests a buffer after base64_decode has read it");
	parser->rule->steps.count++;
	step->kind = kind;
	step->multiplier = 1;
	return step;
}

struct tg_step *tg_add_step(struct tg_parser *parser, enum tg_step_kind kind)
{
	return tg_add_step_to(parser, kind, tg_current_clause(parser));
}

void tg_parse_operand(struct tg_parser *parser, struct tg_step *step, enum tg_operand which,
		      const char *text, s64 least, s64 most)
{
	if (!text || !isalpha((u8)*text)) {
		step->operand[which] = tg_number(parser, text, 0, least, most);
		return;
	}
	for (u32 i = parser->notes.extracts; i--;)
		if (!strcmp(parser->notes.extracted[i], text)) {
			step->operand[which] = i;
			step->variables |= 1 << which;
			return;
		}
	tg_fail(parser,
		"%s: expected a number, or a name from an earlier byte_extract, found '%.80s'",
		parser->keyword->name, text);
}

/* Reads the bytes between a pair of '|', and returns the closing one. */
static const char *parse_hex(struct tg_parser *parser, const char *text)
{
	char pair[3] = "";

	for (const char *at = text;; at++) {
		if (*at == '|' && !pair[0])
			return at;
		if (*at == ' ' || *at == ',')
			continue;
		if (!isxdigit((u8)*at))
			tg_reject(parser, text, "pairs of hex digits and a closing '|'");
		pair[!!pair[0]] = *at;
		if (pair[1]) {
			*tg_push(parser->set->bytes) = strtol(pair, NULL, 16);
			pair[0] = pair[1] = 0;
		}
	}
}

void tg_parse_content(struct tg_parser *parser, char *value)
{
	struct tg_ruleset *set = parser->set;
	struct tg_step *step = tg_add_step(parser, TG_CONTENT);

	if (tg_skip(&value, "!"))
		step->flags |= TG_NEGATED;
	step->text.first = set->bytes.count;
	for (const char *at = tg_unquote(parser, value); *at; at++) {
		if (*at == '|') {
			at = parse_hex(parser, at + 1);
			continue;
		}
		if (*at == '"' || (*at == '\\' && (!at[1] || !strchr(":;\\\"", at[1]))))
			tg_reject(parser, at,
				  "a '\\' before each of \" ; and \\, and before nothing else");
		at += *at == '\\';
		*tg_push(set->bytes) = *at;
	}
	step->text.count = set->bytes.count - step->text.first;
	if (!step->text.count)
		tg_reject(parser, "", "at least one byte");
	if (step->text.count > TG_CHUNK)
		tg_decline(parser->source, "has a content of over %d bytes", TG_CHUNK);
	parser->notes.content = set->steps.count;
	parser->notes.modifiers = 0;
}

static struct tg_step *last_content(struct tg_parser *parser)
{
	if (!parser->notes.content)
		tg_fail(parser, "%s needs a content before it", parser->keyword->name);
	return &parser->set->steps.items[parser->notes.content - 1];
}

static void parse_flag(struct tg_parser *parser, char *value)
{
	struct tg_step *step = last_content(parser);

	if (value && parser->keyword->detail != TG_FAST)
		tg_reject(parser, value, "no value");
	step->flags |= parser->keyword->detail;
	for (u32 i = 0; step->flags & TG_NOCASE && i < step->text.count; i++) {
		u8 *byte = &parser->set->bytes.items[step->text.first + i];

		*byte = tg_lower(*byte);
	}
}

/* With no value, this is startswith. */
static void parse_position(struct tg_parser *parser, char *value)
{
	const u8 relative = TG_HAS_DISTANCE | TG_HAS_WITHIN;
	struct tg_step *step = last_content(parser);
	u8 modifier = parser->keyword->detail, had = parser->notes.modifiers;
	s64 most = modifier & relative ? MAX_REACH : 65535;

	if (had & modifier || (had && !(had & relative) != !(modifier & relative)))
		tg_fail(parser, "%s conflicts with an earlier modifier of the same content",
			parser->keyword->name);
	parser->notes.modifiers |= modifier;
	if (modifier & relative)
		step->flags |= TG_RELATIVE;
	else
		step->flags |= TG_ANCHORED;
	if (modifier & (TG_HAS_DEPTH | TG_HAS_WITHIN))
		step->flags |= TG_BOUNDED;

	if (parser->keyword->flags & TG_BARE)
		step->operand[TG_SIZE] = step->text.count;
	else if (modifier & (TG_HAS_DEPTH | TG_HAS_WITHIN))
		tg_parse_operand(parser, step, TG_SIZE, value, 1, most);
	else
		tg_parse_operand(parser, step, TG_OFFSET, value, modifier & relative ? -most : 0,
				 most);
	if (step->flags & TG_BOUNDED && !(step->variables >> TG_SIZE & 1) &&
	    step->operand[TG_SIZE] < step->text.count)
		tg_fail(parser,
			"%s: expected a number from %u to %lld, since the content is that long",
			parser->keyword->name, step->text.count, most);
}

static void parse_isdataat(struct tg_parser *parser, char *value)
{
	struct tg_step *step = tg_add_step(parser, TG_IS_DATA_AT);
	char *word;

	if (tg_skip(&value, "!"))
		step->flags |= TG_NEGATED;
	tg_parse_operand(parser, step, TG_OFFSET, tg_next(&value, ","), 0, 65535);
	while ((word = tg_next(&value, ",")))
		if (tg_choice(parser, word, "relative rawbytes") == 0)
			step->flags |= TG_RELATIVE;
	/* Suricata reads isdataat:!1,relative as endswith, which matters after a negated content.
	 */
	if (step->flags == (TG_NEGATED | TG_RELATIVE) && !step->variables &&
	    step->operand[TG_OFFSET] == 1 && parser->notes.content &&
	    step == last_content(parser) + 1 && step[-1].flags & TG_NEGATED) {
		step[-1].flags |= TG_AT_END;
		parser->set->steps.count--;
		parser->rule->steps.count--;
	}
}

/* Marks the steps whose failure is final, which spares the matcher most of its backtracking. */
static void mark_final_steps(struct tg_parser *parser, struct tg_span steps)
{
	/* Whether other choices in the steps so far can only move the cursor further on. */
	bool only_forward = true;

	for (u32 i = 0; !parser->notes.extracts && i < steps.count; i++) {
		struct tg_step *step = &parser->set->steps.items[steps.first + i];
		bool searches = step->kind == TG_CONTENT && !(step->flags & TG_NEGATED);
		bool needs_more = step->kind == TG_IS_DATA_AT && !(step->flags & TG_NEGATED);

		if (!(step->flags & TG_RELATIVE)) {
			step->flags |= TG_FINAL;
			only_forward |= searches;
		} else if (only_forward &&
			   (needs_more || (searches && !(step->flags & TG_BOUNDED)))) {
			step->flags |= TG_FINAL;
		}
		if (step->kind == TG_REGEX || step->kind == TG_BYTE_JUMP)
			only_forward = false;
	}
}

/* After a modifier such as http_uri, a relative test belongs to the buffer of the step before it.
 */
static void follow_modifiers(struct tg_parser *parser, const struct tg_step *steps, u32 count)
{
	u8 *clause_of = parser->notes.clause_of, last = 0;

	for (u32 i = 0; !parser->notes.has_sticky && i < count; i++)
		if (steps[i].kind != TG_CONTENT && steps[i].kind != TG_REGEX &&
		    steps[i].flags & TG_RELATIVE)
			clause_of[i] = last;
		else if (steps[i].kind != TG_SIZE_TEST)
			last = clause_of[i];
}

/* A value is extracted and used within one run over one buffer. */
static void check_extracted(struct tg_parser *parser, struct tg_span span)
{
	u32 known = 0;

	for (u32 i = 0; i < span.count; i++) {
		const struct tg_step *step = &parser->set->steps.items[span.first + i];

		for (int which = 0; which < TG_OPERANDS; which++)
			if (step->variables >> which & 1 && !(known >> step->operand[which] & 1))
				tg_decline(parser->source,
					   "uses a value that was extracted from another buffer");
		if (step->kind == TG_BYTE_EXTRACT)
			known |= 1 << step->target;
	}
}

void tg_finish_steps(struct tg_parser *parser)
{
	struct tg_ruleset *set = parser->set;
	struct tg_rule *rule = parser->rule;
	u32 count = rule->steps.count, next = rule->steps.first;
	struct tg_step written[TG_MAX_STEPS];

	if (parser->source->reason || !count)
		return;
	memcpy(written, set->steps.items + next, count * sizeof(*written));
	follow_modifiers(parser, written, count);
	for (u32 clause = 0; clause <= rule->clauses.count; clause++) {
		struct tg_span *span =
			clause ? &set->clauses.items[rule->clauses.first + clause - 1].steps
			       : &rule->steps;

		span->first = next;
		for (u32 i = 0; i < count; i++)
			if (parser->notes.clause_of[i] == clause)
				set->steps.items[next++] = written[i];
		span->count = next - span->first;
		if (clause && !span->count)
			tg_decline(parser->source, "names a buffer and tests nothing in it");
		mark_final_steps(parser, *span);
		check_extracted(parser, *span);
	}
}

const struct tg_keyword tg_content_keywords[] = {
	{ "content", tg_parse_content, 0, TG_ALWAYS | TG_STRICT },
	{ "nocase", parse_flag, TG_NOCASE, TG_BARE },
	{ "fast_pattern", parse_flag, TG_FAST, TG_BARE },
	{ "endswith", parse_flag, TG_AT_END, TG_BARE },
	{ "startswith", parse_position, TG_HAS_OFFSET | TG_HAS_DEPTH, TG_BARE },
	{ "offset", parse_position, TG_HAS_OFFSET, 0 },
	{ "depth", parse_position, TG_HAS_DEPTH, 0 },
	{ "distance", parse_position, TG_HAS_DISTANCE, 0 },
	{ "within", parse_position, TG_HAS_WITHIN, 0 },
	{ "isdataat", parse_isdataat, 0, 0 },
	{ 0 },
};
