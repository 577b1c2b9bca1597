// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The keywords that depend on earlier packets: flow, flowbits and thresholds. */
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

static u32 flowbit(struct tg_parser *parser, const char *name)
{
	struct tg_ruleset *set = parser->set;

	if (!name || !*name)
		tg_reject(parser, name, "the name of a flowbit");
	tg_each(known, set->flowbits)
		if (!strcmp(*known, name))
			return known - set->flowbits.items;
	if (set->flowbits.count == TG_MAX_FLOWBITS)
		tg_fail(parser, "the rules use more than %d flowbits", TG_MAX_FLOWBITS);
	*tg_push(set->flowbits) = tg_must(strdup(name));
	return set->flowbits.count - 1;
}

static void parse_flowbits(struct tg_parser *parser, char *value)
{
	enum {
		ISSET = TG_TOGGLE + 1,
		ISNOTSET,
		NOALERT
	};
	int command =
		tg_choice(parser, tg_next(&value, ","), "set unset toggle isset isnotset noalert");

	if (command == NOALERT) {
		parser->rule->flags |= TG_SILENT;
	} else if (command < ISSET) {
		u32 bit = flowbit(parser, tg_next(&value, ""));

		*tg_push(parser->set->effects) = (struct tg_effect){ command, bit };
		parser->rule->effects.count++;
	} else {
		do {
			struct tg_check check = { .field = TG_FLOWBIT, .a = command == ISSET };

			check.b = flowbit(parser, tg_next(&value, "|"));
			check.or_next = !!value;
			tg_add_check(parser, check);
		} while (value);
	}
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
	{ "flow", parse_flow, 0, TG_ALWAYS },
	{ "flowbits", parse_flowbits, 0, TG_ALWAYS },
	{ "threshold", parse_threshold, TG_NO_THRESHOLD, 0 },
	{ "detection_filter", parse_threshold, TG_AFTER, 0 },
	{ 0 },
};
