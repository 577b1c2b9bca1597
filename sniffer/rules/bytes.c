// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* byte_test, byte_jump and byte_extract. */
#include "parser.h"

#include <ctype.h>
#include <stdint.h>

static struct tg_step *begin(struct tg_parser *parser, char **value)
{
	struct tg_step *step = tg_add_step(parser, parser->keyword->detail);

	tg_parse_operand(parser, step, TG_SIZE, tg_next(value, ","), 0, 23);
	return step;
}

static void parse_offset(struct tg_parser *parser, struct tg_step *step, char **value)
{
	tg_parse_operand(parser, step, TG_OFFSET, tg_next(value, ","), -65535, 65535);
}

/* The options that only some of the three keywords take. */
static bool parse_special(struct tg_parser *parser, struct tg_step *step, char *word)
{
	bool jump = step->kind == TG_BYTE_JUMP, test = step->kind == TG_BYTE_TEST;

	if (step->kind != TG_BYTE_EXTRACT && tg_skip(&word, "bitmask"))
		step->mask = tg_number(parser, word, 0, 1, UINT32_MAX);
	else if (!test && tg_skip(&word, "multiplier"))
		step->multiplier = tg_number(parser, word, 10, 1, 65535);
	else if (!test && tg_skip(&word, "align"))
		step->align = jump && !*word ? 4 : 2 << tg_choice(parser, word, "2 4");
	else if (jump && tg_skip(&word, "post_offset"))
		step->operand[TG_VALUE] = tg_number(parser, word, 10, -65535, 65535);
	else if (jump && tg_index(word, "from_beginning") == 0)
		step->flags |= TG_FROM_START;
	else if (jump && tg_index(word, "from_end") == 0)
		step->flags |= TG_FROM_END;
	else
		return false;
	return true;
}

static void finish(struct tg_parser *parser, struct tg_step *step, char *value)
{
	static const struct {
		u16 flags;
		u8 base;
	} options[] = {
		{ TG_RELATIVE, 0 }, { 0, 0 },  { TG_LITTLE, 0 }, { TG_TEXT, 0 },
		{ 0, 16 },	    { 0, 10 }, { 0, 8 },
	};
	char *word;

	while ((word = tg_next(&value, ","))) {
		size_t option;

		if (parse_special(parser, step, word))
			continue;
		option = tg_choice(parser, word, "relative big little string hex dec oct dce");
		if (option == ARRAY_SIZE(options)) {
			tg_decline(parser->source, "the option dce needs an application parser");
			continue;
		}
		step->flags |= options[option].flags;
		step->base = options[option].base ?: step->base;
	}
	if (step->kind == TG_BYTE_EXTRACT && step->flags & TG_TEXT && !step->base)
		step->base = 10;
	if (!(step->flags & TG_TEXT) && step->operand[TG_SIZE] > 8)
		tg_fail(parser, "%s reads at most 8 bytes, unless they are a string",
			parser->keyword->name);
}

static void parse_test(struct tg_parser *parser, char *value)
{
	struct tg_step *step = begin(parser, &value);
	char *op = tg_next(&value, ",");
	bool negated, inverse = false;

	if (!op)
		tg_reject(parser, op, "BYTES,OPERATOR,VALUE,OFFSET");
	negated = tg_skip(&op, "!");
	if (tg_skip(&op, "&"))
		step->op = TG_ANY_BIT;
	else if (tg_skip(&op, "^"))
		inverse = true; /* an exclusive or is non-zero when the two differ */
	else
		tg_parse_operator(&op, &step->op, &inverse);
	if (*op)
		tg_reject(parser, op, "one of the operators < > = <= >= & ^, with or without !");
	if (negated != inverse)
		step->flags |= TG_NEGATED;
	op = tg_next(&value, ",");
	if (op && isdigit((u8)*op)) {
		char *end;

		/* The only operand that uses all 64 bits. */
		step->operand[TG_VALUE] = strtoull(op, &end, 0);
		if (*end)
			tg_reject(parser, op, "a number");
	} else {
		tg_parse_operand(parser, step, TG_VALUE, op, 0, INT64_MAX);
	}
	parse_offset(parser, step, &value);
	finish(parser, step, value);
}

static void parse_jump(struct tg_parser *parser, char *value)
{
	struct tg_step *step = begin(parser, &value);

	parse_offset(parser, step, &value);
	finish(parser, step, value);
}

static void parse_extract(struct tg_parser *parser, char *value)
{
	struct tg_step *step = begin(parser, &value);
	char *name;

	parse_offset(parser, step, &value);
	name = tg_next(&value, ",");
	if (!name || !isalpha((u8)*name))
		tg_reject(parser, name, "a name for the value");
	finish(parser, step, value);
	if (parser->notes.extracts == TG_MAX_EXTRACTED) {
		tg_decline(parser->source, "extracts more than %d values", TG_MAX_EXTRACTED);
		return;
	}
	step->target = parser->notes.extracts++;
	parser->notes.extracted[step->target] = name;
}

const struct tg_keyword tg_byte_keywords[] = {
	{ "byte_test", parse_test, TG_BYTE_TEST, 0 },
	{ "byte_jump", parse_jump, TG_BYTE_JUMP, 0 },
	{ "byte_extract", parse_extract, TG_BYTE_EXTRACT, 0 },
	{ 0 },
};
