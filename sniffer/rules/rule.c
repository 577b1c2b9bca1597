// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* One rule: its header, the walk over its options, and how it meets packets and streams. */
#include "parser.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHAPE "ACTION PROTOCOL SOURCE PORT -> DESTINATION PORT (OPTIONS;)"

/* Cuts off the next field of the header. Blanks within brackets do not end it. */
static char *next_field(struct tg_parser *parser, char **rest)
{
	char *field = *rest + strspn(*rest, " \t"), *at = field;
	int open = 0;

	for (; *at && (open > 0 || !strchr(" \t", *at)); at++)
		open += (*at == '[') - (*at == ']');
	if (open)
		tg_fail(parser, "the brackets in '%.80s' do not pair up", field);
	if (at == field)
		tg_fail(parser, "the header is too short. A rule reads " SHAPE);
	*rest = at + !!*at;
	*at = 0;
	return field;
}

static void parse_action(struct tg_parser *parser, char *word)
{
	static const struct tg_keyword label = { .name = "action", .flags = TG_STRICT };
	int action;

	parser->keyword = &label;
	action = tg_choice(parser, tg_next(&word, ":"),
			   "pass drop alert reject rejectsrc rejectdst rejectboth config accept");
	parser->rule->action = min_t(int, action, TG_ALERT);
	if (action == TG_PASS)
		parser->rule->flags |= TG_SILENT;
	if (action > TG_ALERT)
		tg_decline(parser->source, "only the actions alert, drop and pass are supported");
	if (word)
		tg_decline(parser->source, "the action's scope %.40s is not supported", word);
}

static void parse_protocol(struct tg_parser *parser, char *hook)
{
	static const struct {
		const char *names;
		u8 proto;
		u16 refuses, flags;
	} protocols[] = {
		{ "ip pkthdr", 0, 0, 0 },
		{ "ip4 ipv4", 0, TG_IPV6, 0 },
		{ "ip6 ipv6", 0, TG_IPV4, 0 },
		{ "tcp", TG_TCP, 0, 0 },
		{ "tcp-pkt", TG_TCP, 0, TG_ON_PACKET },
		{ "tcp-stream", TG_TCP, 0, TG_ON_STREAM },
		{ "udp", TG_UDP, 0, 0 },
		{ "sctp", TG_SCTP, 0, 0 },
		{ "icmp", TG_ICMP, 0, 0 },
		{ "icmpv4", TG_ICMP, TG_IPV6, 0 },
		{ "icmpv6", TG_ICMP, TG_IPV4, 0 },
	};
	const char *word = tg_next(&hook, ":");
	int transport;

	if (hook)
		tg_decline(parser->source, "the rule hook %.40s is not supported", hook);
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++)
		if (tg_index(word, protocols[i].names) >= 0) {
			parser->rule->proto = protocols[i].proto;
			parser->rule->refuses |= protocols[i].refuses;
			parser->rule->flags |= protocols[i].flags;
			return;
		}
	if (tg_parse_application(parser, word))
		return;
	transport = tg_foreign_protocol(word);
	if (transport < 0)
		tg_fail(parser, "unknown protocol '%.80s'. Try tcp, udp, icmp or ip", word);
	parser->rule->proto = transport;
	tg_decline(parser->source, "the protocol %.40s is not supported", word);
}

static void parse_header(struct tg_parser *parser, char *text)
{
	static const struct tg_keyword direction = { .name = "direction", .flags = TG_STRICT };
	struct tg_rule *rule = parser->rule;
	int arrow;

	parse_action(parser, next_field(parser, &text));
	parse_protocol(parser, next_field(parser, &text));
	rule->src = tg_parse_addresses(parser, next_field(parser, &text));
	rule->sport = tg_parse_ports(parser, next_field(parser, &text));
	parser->keyword = &direction;
	arrow = tg_choice(parser, next_field(parser, &text), "-> <> =>");
	if (arrow == 1)
		rule->flags |= TG_BOTH_WAYS;
	if (arrow == 2)
		tg_decline(parser->source,
			   "rules on both directions of a transaction (=>) are not supported");
	rule->dst = tg_parse_addresses(parser, next_field(parser, &text));
	rule->dport = tg_parse_ports(parser, next_field(parser, &text));
	if (*tg_trim(text))
		tg_fail(parser, "unexpected '%.80s' in the header. A rule reads " SHAPE,
			tg_trim(text));
}

static void parse_msg(struct tg_parser *parser, char *value)
{
	char *from = tg_unquote(parser, value), *to = value;

	for (; *from; from++) {
		from += *from == '\\' && from[1] && strchr(":;\\\"", from[1]);
		*to++ = *from;
	}
	*to = 0;
	free(parser->source->msg);
	parser->source->msg = tg_must(strdup(value));
}

static void parse_identity(struct tg_parser *parser, char *value)
{
	u32 *number = (u32 *)((char *)parser->source + parser->keyword->detail);
	bool is_sid = number == &parser->rule->sid;

	if (is_sid && *number)
		tg_fail(parser, "sid is given twice");
	*number = tg_number(parser, *value == '"' ? tg_unquote(parser, value) : value, 10, is_sid,
			    0xffffffff);
}

static void parse_silence(struct tg_parser *parser, char *value)
{
	parser->rule->flags = (parser->rule->flags & ~TG_SILENT) | parser->keyword->detail;
}

static void ignore(struct tg_parser *parser, char *value)
{
}

static const struct tg_keyword general_keywords[] = {
	{ "msg", parse_msg, 0, TG_ALWAYS | TG_STRICT },
	{ "sid", parse_identity, offsetof(struct tg_source, rule.sid), TG_ALWAYS | TG_STRICT },
	{ "gid", parse_identity, offsetof(struct tg_source, rule.gid), TG_ALWAYS },
	{ "rev", parse_identity, offsetof(struct tg_source, rev), TG_ALWAYS },
	{ "priority", parse_identity, offsetof(struct tg_source, priority), 0 },
	{ "noalert", parse_silence, TG_SILENT, TG_BARE },
	{ "alert", parse_silence, 0, TG_BARE },
	{ "metadata", ignore, 0, 0 },
	{ "reference", ignore, 0, 0 },
	{ "classtype", ignore, 0, 0 },
	{ "target", ignore, 0, 0 },
	{ "prefilter", ignore, 0, TG_BARE },
	{ "rawbytes", ignore, 0, TG_BARE },
	{ "tag", ignore, 0, 0 }, /* it only makes Suricata log more packets */
	{ 0 },
};

static const struct tg_keyword *find_keyword(const char *name)
{
	static const struct tg_keyword *const tables[] = {
		general_keywords, tg_content_keywords, tg_state_keywords,  tg_regex_keywords,
		tg_byte_keywords, tg_packet_keywords,  tg_buffer_keywords,
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct tg_keyword *keyword = tables[i]; keyword->name; keyword++)
			if (*keyword->name == tg_lower(*name) && !strcasecmp(keyword->name, name))
				return keyword;
	return NULL;
}

static void parse_value(struct tg_parser *parser, char *value)
{
	if (!setjmp(parser->declined))
		parser->keyword->parse(parser, value);
}

static void parse_option(struct tg_parser *parser, char *value)
{
	char *name = tg_next(&value, ":");
	const struct tg_keyword *keyword = find_keyword(name);

	if (!keyword) {
		if (!value && tg_parse_buffer(parser, name))
			return;
		if (!tg_foreign_keyword(name))
			tg_fail(parser,
				"unknown keyword '%.80s'. Check its spelling and the ';' before it",
				name);
		tg_decline(parser->source, "the keyword %s is not supported", name);
		return;
	}
	value = value ? tg_trim(value) : NULL;
	if (!(keyword->flags & TG_BARE) && (!value || !*value))
		tg_fail(parser, "%s needs a value, as in %s:VALUE;", keyword->name, keyword->name);
	parser->keyword = keyword;
	/* The rest of such a rule may refer to buffers and variables that were not read. */
	if (parser->source->reason && !(keyword->flags & TG_ALWAYS))
		return;
	parse_value(parser, value);
}

static void parse_options(struct tg_parser *parser, char *text)
{
	for (char *end = text; *(text = end + strspn(end, " \t")); end++) {
		for (end = text; (end = strchr(end, ';')) && end > text && end[-1] == '\\';)
			end++;
		if (!end)
			tg_fail(parser, "the option '%.80s' does not end in ';'", text);
		*end = 0;
		parse_option(parser, text);
	}
}

static bool is_anchored(const struct tg_parser *parser)
{
	for (u32 i = 0; i < parser->rule->steps.count; i++)
		if (parser->set->steps.items[parser->rule->steps.first + i].flags & TG_ANCHORED)
			return true;
	return false;
}

/* Suricata's rule types, which decide what a rule sees and how far its action reaches. */
static void classify(struct tg_parser *parser)
{
	struct tg_rule *rule = parser->rule;
	bool only_sets = true;

	if (rule->steps.count) {
		rule->refuses |= TG_NO_PAYLOAD;
		if (!(rule->flags & (TG_ON_PACKET | TG_ON_STREAM)))
			rule->flags |=
				TG_ON_STREAM |
				(is_anchored(parser) || parser->notes.sized ? TG_ON_PACKET : 0);
		if (!rule->checks.count && (rule->action == TG_ALERT || rule->threshold))
			rule->flags |= TG_ONCE;
		return;
	}
	for (u32 i = 0; i < rule->effects.count; i++)
		only_sets &= parser->set->effects.items[rule->effects.first + i].change == TG_SET;
	if (rule->application) {
		if (!(rule->flags & TG_ON_PACKET))
			rule->flags |= TG_WHOLE_FLOW;
		return;
	}
	if (rule->checks.count || parser->notes.has_flow || !only_sets)
		return;
	rule->flags |= TG_WHOLE_FLOW;
	if (!parser->notes.negated_hosts)
		rule->refuses |= TG_NOT_FIRST;
}

struct known_sid {
	u64 id;
	u32 source;
};

static int by_id(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(u64));
}

/* Takes a rule out of the set, so that no other rule depends on what it would have changed. */
static void withdraw(struct tg_source *source, const char *reason)
{
	free(source->reason);
	source->reason = tg_must(strdup(reason));
	source->rule.effects.count = 0;
}

/* Of two rules with the same gid and sid, the one with the higher rev stands. */
static void claim_sid(struct tg_parser *parser)
{
	struct tg_source *source = parser->source, *other, *newer;
	struct known_sid *known, *earlier;
	char reason[512];

	if (!source->rule.sid)
		tg_fail(parser, "the rule has no sid. Add one, as in sid:1000001;");
	known = tg_must(malloc(sizeof(*known)));
	*known = (struct known_sid){ (u64)source->rule.gid << 32 | source->rule.sid,
				     source->rule.source };
	earlier = *(struct known_sid **)tg_must(tsearch(known, &parser->sids, by_id));
	if (earlier == known)
		return;
	free(known);
	other = &parser->set->sources.items[earlier->source];
	if (other->rev == source->rev)
		tg_fail(parser, "sid %u is already used on line %u of %s", source->rule.sid,
			other->line, other->file);
	newer = source->rev > other->rev ? source : other;
	earlier->source = newer->rule.source;
	snprintf(reason, sizeof(reason), "replaced by rev %u on line %u", newer->rev, newer->line);
	withdraw(newer == source ? other : source, reason);
}

static void parse_text(struct tg_parser *parser, char *text)
{
	char *options = strchr(text, '('), *last = text + strlen(text) - 1;

	if (!options)
		tg_fail(parser, "'%.40s' is not a rule. A rule reads " SHAPE, text);
	/* Suricata does not insist on the ')' after the last option. */
	if (*last != ')' && *last != ';')
		tg_fail(parser,
			"the rule does not end in ')'. To continue it, end the line in '\\'");
	*options++ = 0;
	for (; *last == ')' || *last == ' '; last--)
		*last = 0;
	parser->notes.conditional = strstr(options, "requires:");
	parse_header(parser, text);
	parse_options(parser, options);
	tg_finish_steps(parser);
	tg_finish_buffers(parser);
	classify(parser);
	claim_sid(parser);
}

bool tg_parse_rule(struct tg_parser *parser, char *text)
{
	struct tg_ruleset *set = parser->set;

	parser->source = tg_push(set->sources);
	*parser->source = (struct tg_source){
		.file = parser->file,
		.line = parser->line,
		.text = tg_must(strdup(text)),
		.priority = 3,
		.rule = { .gid = 1,
			  .checks.first = set->checks.count,
			  .steps.first = set->steps.count,
			  .effects.first = set->effects.count,
			  .clauses.first = set->clauses.count,
			  .source = set->sources.count - 1 },
	};
	parser->rule = &parser->source->rule;
	parser->notes = (struct tg_rule_notes){ 0 };
	if (setjmp(parser->failed))
		return false;
	parse_text(parser, text);
	return true;
}

void tg_discard_rule(struct tg_parser *parser)
{
	withdraw(parser->source, parser->set->error);
	/* Suricata skips a rule whose requirements it does not meet, whatever else is in it. */
	parser->source->broken = !parser->notes.conditional;
	parser->rule->refuses = TG_TO_SERVER | TG_TO_CLIENT;
	parser->included.count = parser->excluded.count = 0;
}
