// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The keywords that depend on earlier packets: flow, flowbits, xbits, flowint, thresholds. */
#include "parser.h"

#include <stdlib.h>
#include <string.h>

static void parse_flow(struct tg_parser *parser, char *value)
{
	static const struct {
		u16 refuses, flags;
	} options[] = {
		{ TG_TO_CLIENT, 0 },
		{ TG_TO_CLIENT, 0 },
		{ TG_TO_SERVER, 0 },
		{ TG_TO_SERVER, 0 },
		{ TG_NOT_ESTABLISHED, 0 },
		{ TG_ESTABLISHED, 0 },
		{ 0, 0 },
		{ 0, TG_ON_STREAM | TG_ONLY_STREAM },
		{ 0, TG_ON_PACKET },
		{ TG_NOT_REASSEMBLED, 0 },
		{ TG_REASSEMBLED, 0 },
	};
	struct tg_rule *rule = parser->rule;
	char *word;

	if (parser->notes.has_flow)
		tg_fail(parser, "flow is given twice. Put its options in one list");
	parser->notes.has_flow = true;
	while ((word = tg_next(&value, ","))) {
		int option = tg_choice(
			parser, word,
			"to_server from_client to_client from_server established "
			"not_established stateless only_stream no_stream only_frag no_frag");

		rule->refuses |= options[option].refuses | TG_NO_FLOW;
		rule->flags |= options[option].flags;
	}
	if (!(~rule->refuses & (TG_TO_SERVER | TG_TO_CLIENT)) ||
	    !(~rule->refuses & (TG_ESTABLISHED | TG_NOT_ESTABLISHED)))
		tg_fail(parser,
			"flow: the options contradict each other, so the rule can never match");
}

static u32 variable(struct tg_parser *parser, enum tg_variable_kind kind, const char *name)
{
	__typeof__(&parser->set->variables[0]) names = &parser->set->variables[kind];

	if (!name || !*name)
		tg_reject(parser, name, "a name");
	tg_each(known, *names)
		if (!strcmp(*known, name))
			return known - names->items;
	if (names->count == TG_MAX_VARIABLES)
		tg_reject(parser, name, "one of the first 8192 names");
	*tg_push(*names) = tg_must(strdup(name));
	return names->count - 1;
}

static void add_effect(struct tg_parser *parser, struct tg_effect effect)
{
	*tg_push(parser->set->effects) = effect;
	parser->rule->effects.count++;
}

/* These follow enum tg_change. */
enum bit_command {
	ISSET = TG_TOGGLE + 1,
	ISNOTSET,
	NOALERT,
};

static int bit_command(struct tg_parser *parser, char **value)
{
	int command =
		tg_choice(parser, tg_next(value, ","), "set unset toggle isset isnotset noalert");

	if (command == NOALERT)
		parser->rule->flags |= TG_SILENT;
	return command;
}

static void parse_flowbits(struct tg_parser *parser, char *value)
{
	int command = bit_command(parser, &value);

	if (command < ISSET) {
		add_effect(parser, (struct tg_effect){ TG_FLOWBITS, command,
						       .variable = variable(parser, TG_FLOWBITS,
									    tg_next(&value, "")) });
	} else if (command != NOALERT) {
		do {
			struct tg_check check = { .subject = TG_FLOWBIT, .a = command == ISSET };

			check.b = variable(parser, TG_FLOWBITS, tg_next(&value, "|"));
			check.or_next = !!value;
			tg_add_check(parser, check);
		} while (value);
	}
}

static void parse_xbits(struct tg_parser *parser, char *value)
{
	int command = bit_command(parser, &value), track = -1;
	u32 bit, seconds = 30;
	char *word;

	if (command == NOALERT)
		return;
	bit = variable(parser, TG_XBITS, tg_next(&value, ","));
	while ((word = tg_next(&value, ",")))
		if (tg_skip(&word, "track"))
			track = tg_choice(parser, word, "ip_src ip_dst ip_pair");
		else if (tg_skip(&word, "expire"))
			seconds = tg_number(parser, word, 10, 1, 0xffffffff);
		else
			tg_reject(parser, word, "track or expire");
	if (track < 0)
		tg_reject(parser, "", "track");
	if (command < ISSET)
		add_effect(parser, (struct tg_effect){ TG_XBITS, command, track, bit, seconds });
	else
		tg_add_check(parser, (struct tg_check){ .subject = TG_XBIT,
							.track = track,
							.a = command == ISSET,
							.b = bit });
}

static void parse_flowint(struct tg_parser *parser, char *value)
{
	u32 number = variable(parser, TG_FLOWINTS, tg_next(&value, ","));
	struct tg_check check = { .subject = TG_FLOWINT, .b = number };
	char *op = tg_next(&value, ",");
	int change = tg_index(op, "= + -");
	bool negated;

	if (!value) {
		check.subject = TG_FLOWINT_IS_SET;
		check.a = tg_choice(parser, op, "isset notset isnotset") == 0;
		tg_add_check(parser, check);
		return;
	}
	check.a = tg_number(parser, tg_trim(value), 10, 0, 0xffffffff);
	if (change >= 0) {
		add_effect(parser, (struct tg_effect){ TG_FLOWINTS, change ? TG_ADD : TG_SET,
						       .variable = number,
						       .value = *op == '-' ? -check.a : check.a });
		return;
	}
	tg_choice(parser, op, "== != < > <= >=");
	tg_parse_operator(&op, &check.op, &negated);
	check.negated = negated;
	tg_add_check(parser, check);
}

static void parse_threshold(struct tg_parser *parser, char *value)
{
	struct tg_rule *rule = parser->rule;
	bool tracked = false;
	char *word;

	if (rule->threshold) {
		tg_decline(parser->source, "has more than one threshold");
		return;
	}
	rule->threshold = parser->keyword->detail;
	while ((word = tg_next(&value, ","))) {
		if (!rule->threshold && tg_skip(&word, "type")) {
			rule->threshold =
				TG_LIMIT + tg_choice(parser, word, "limit threshold both backoff");
			if (rule->threshold > TG_BOTH) {
				tg_decline(parser->source,
					   "the threshold type backoff is not supported");
				return;
			}
		} else if (tg_skip(&word, "track")) {
			rule->track =
				tg_choice(parser, word, "by_src by_dst by_both by_rule by_flow");
			tracked = true;
		} else if (tg_skip(&word, "count")) {
			rule->count = tg_number(parser, word, 10, 1, 0xffffffff);
		} else if (tg_skip(&word, "seconds")) {
			rule->seconds = tg_number(parser, word, 10, 1, 0xffffffff);
		} else {
			tg_reject(parser, word, "type, track, count or seconds");
		}
	}
	if (!rule->threshold || !tracked || !rule->count || !rule->seconds)
		tg_fail(parser, "%s needs %strack, count and seconds", parser->keyword->name,
			parser->keyword->detail ? "" : "type, ");
}

const struct tg_keyword tg_state_keywords[] = {
	{ "flow", parse_flow, 0, TG_ALWAYS | TG_STRICT },
	{ "flowbits", parse_flowbits, 0, TG_ALWAYS },
	{ "xbits", parse_xbits, 0, TG_ALWAYS },
	{ "flowint", parse_flowint, 0, TG_ALWAYS },
	{ "threshold", parse_threshold, TG_NO_THRESHOLD, 0 },
	{ "detection_filter", parse_threshold, TG_AFTER, 0 },
	{ 0 },
};
