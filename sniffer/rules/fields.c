// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The keywords that test a field of the IP, ICMP or TCP header. */
#include "parser.h"

#include <ctype.h>
#include <string.h>

struct tg_check *tg_add_check(struct tg_parser *parser, struct tg_check check)
{
	struct tg_check *added = tg_push(parser->set->checks);

	parser->rule->checks.count++;
	*added = check;
	return added;
}

/* A rule with any of these is about single packets, not about the stream. */
static struct tg_check *add_field(struct tg_parser *parser)
{
	parser->rule->flags |= TG_ON_PACKET;
	return tg_add_check(parser, (struct tg_check){ .subject = parser->keyword->detail });
}

void tg_parse_operator(char **text, u8 *op, bool *negated)
{
	static const struct {
		const char *sign;
		u8 op;
		bool negated;
	} operators[] = {
		{ "<=", TG_GREATER, true }, { ">=", TG_LESS, true },	{ "!=", TG_EQUAL, true },
		{ "<", TG_LESS, false },    { ">", TG_GREATER, false }, { "!", TG_EQUAL, true },
		{ "=", TG_EQUAL, false },   { "", TG_EQUAL, false },
	};
	size_t i = 0;

	while (!tg_skip(text, operators[i].sign))
		i++;
	*op = operators[i].op;
	*negated = operators[i].negated;
}

static u32 largest(enum tg_subject subject)
{
	static const u32 most[] = {
		[TG_DSIZE] = 65535,	[TG_IP_ID] = 65535,    [TG_FRAGMENT_OFFSET] = 65535,
		[TG_ICMP_ID] = 65535,	[TG_ICMP_SEQ] = 65535, [TG_TCP_WINDOW] = 65535,
		[TG_TCP_SEQ] = ~0u,	[TG_TCP_ACK] = ~0u,    [TG_CLIENT_SIZE] = ~0u,
		[TG_SERVER_SIZE] = ~0u,
	};

	return most[subject] ?: 255;
}

static u32 field_number(struct tg_parser *parser, char *text, u32 most)
{
	bool hex = tg_skip(&text, "0x") || tg_skip(&text, "x");

	return tg_number(parser, tg_trim(text), hex ? 16 : 10, 0, most);
}

void tg_parse_comparison(struct tg_parser *parser, struct tg_check *check, char *value, u32 most)
{
	bool negated;
	char *upper;

	tg_parse_operator(&value, &check->op, &negated);
	check->negated = negated;
	upper = strstr(value, "<>") ?: strchr(value, '-');
	if (upper && check->op == TG_EQUAL) {
		check->op = TG_BETWEEN;
		check->b = field_number(parser, upper + (*upper == '-' ? 1 : 2), most);
		*upper = 0;
	}
	check->a = field_number(parser, value, most);
	if (check->op == TG_BETWEEN && check->b <= check->a + 1ULL)
		tg_fail(parser, "%s: no number lies strictly between %u and %u",
			parser->keyword->name, check->a, check->b);
}

static void parse_number(struct tg_parser *parser, char *value)
{
	struct tg_check *check = add_field(parser);

	tg_parse_comparison(parser, check, *value == '"' ? tg_unquote(parser, value) : value,
			    largest(check->subject));
	/* In Suricata, dsize:!N does not match an empty packet. */
	if (check->subject == TG_DSIZE && check->op == TG_EQUAL && check->negated)
		parser->rule->refuses |= TG_NO_PAYLOAD;
}

static void parse_ip_proto(struct tg_parser *parser, char *value)
{
	static const u8 numbers[] = { 1, 2, 6, 17, 41, 47, 50, 51, 58, 89, 103, 112, 132 };
	struct tg_check *check = add_field(parser);
	bool negated;

	tg_parse_operator(&value, &check->op, &negated);
	check->negated = negated;
	if (isdigit((u8)*value))
		check->a = field_number(parser, value, 255);
	else
		check->a = numbers[tg_choice(
			parser, value,
			"icmp igmp tcp udp ipv6 gre esp ah ipv6-icmp ospf pim vrrp sctp")];
}

static void parse_ipopts(struct tg_parser *parser, char *value)
{
	static const u32 options[] = { 1 << 0, 1 << 1, 1 << 2, 1 << 3, 1 << 4,
				       1 << 5, 1 << 7, 1 << 8, 1 << 9, ~0u };
	struct tg_check *check = add_field(parser);

	check->op = TG_ANY_BIT;
	check->a = options[tg_choice(parser, value, "eol nop sec lsrr ts esec rr satid ssrr any")];
}

static void parse_sameip(struct tg_parser *parser, char *value)
{
	add_field(parser)->a = 1;
}

/* The bits that @text names. Each of @letters stands for the next bit up. */
static u32 parse_letters(struct tg_parser *parser, const char *text, const char *letters,
			 char *modifier)
{
	u32 bits = 0;

	for (const char *at = text; *at; at++) {
		/* 1 and 2 are the old names of CWR and ECE. */
		const char *letter = strchr(letters, *at == '1'	  ? 'C'
						     : *at == '2' ? 'E'
								  : toupper((u8)*at));

		if (letter)
			bits |= 1 << (letter - letters);
		else if (strchr("+*!", *at) && !*modifier)
			*modifier = *at;
		else if (*at != '0' && *at != ' ')
			tg_fail(parser,
				"%s: expected letters among %s and one of + * !, found '%.80s'",
				parser->keyword->name, letters, text);
	}
	return bits;
}

static void parse_bits(struct tg_parser *parser, char *value)
{
	struct tg_check *check = add_field(parser);
	const char *letters = check->subject == TG_TCP_FLAGS ? "FSRPAUEC" : "MDR";
	char modifier = 0;
	u32 wanted = parse_letters(parser, tg_next(&value, ","), letters, &modifier);
	u32 heeded = value && wanted ? ~parse_letters(parser, value, letters, &modifier) : ~0u;

	check->op = modifier == '*' ? TG_ANY_BIT : TG_MASKED;
	check->a = modifier == '*' ? wanted & heeded : wanted;
	check->b = modifier && wanted ? wanted & heeded : heeded;
	check->negated = modifier == '!';
}

static void parse_stream_size(struct tg_parser *parser, char *value)
{
	enum {
		CLIENT,
		SERVER,
		BOTH,
		EITHER
	};
	int who = tg_choice(parser, tg_next(&value, ","), "client server both either");
	struct tg_check check = { .subject = who == SERVER ? TG_SERVER_SIZE : TG_CLIENT_SIZE };
	char *op = tg_next(&value, ","), *rest = op;
	bool negated;

	if (!value)
		tg_reject(parser, op, "SIDE,OPERATOR,NUMBER");
	tg_parse_operator(&rest, &check.op, &negated);
	if (*rest || rest == op)
		tg_reject(parser, op, "one of < > = != <= >=");
	check.negated = negated;
	check.a = field_number(parser, value, largest(check.subject));
	tg_add_check(parser, check)->or_next = who == EITHER;
	check.subject = TG_SERVER_SIZE;
	if (who >= BOTH)
		tg_add_check(parser, check);
	parser->notes.sized = true;
}

const struct tg_keyword tg_packet_keywords[] = {
	{ "dsize", parse_number, TG_DSIZE, 0 },
	{ "ttl", parse_number, TG_TTL, 0 },
	{ "tos", parse_number, TG_TOS, 0 },
	{ "id", parse_number, TG_IP_ID, 0 },
	{ "ip_proto", parse_ip_proto, TG_IP_PROTO, 0 },
	{ "ipopts", parse_ipopts, TG_IP_OPTIONS, 0 },
	{ "sameip", parse_sameip, TG_SAME_IP, TG_BARE },
	{ "fragbits", parse_bits, TG_FRAGMENT_BITS, 0 },
	{ "fragoffset", parse_number, TG_FRAGMENT_OFFSET, 0 },
	{ "itype", parse_number, TG_ICMP_TYPE, 0 },
	{ "icode", parse_number, TG_ICMP_CODE, 0 },
	{ "icmp_id", parse_number, TG_ICMP_ID, 0 },
	{ "icmp_seq", parse_number, TG_ICMP_SEQ, 0 },
	{ "flags", parse_bits, TG_TCP_FLAGS, 0 },
	{ "tcp.flags", parse_bits, TG_TCP_FLAGS, 0 },
	{ "seq", parse_number, TG_TCP_SEQ, 0 },
	{ "tcp.seq", parse_number, TG_TCP_SEQ, 0 },
	{ "ack", parse_number, TG_TCP_ACK, 0 },
	{ "tcp.ack", parse_number, TG_TCP_ACK, 0 },
	{ "window", parse_number, TG_TCP_WINDOW, 0 },
	{ "tcp.window", parse_number, TG_TCP_WINDOW, 0 },
	{ "stream_size", parse_stream_size, 0, 0 },
	{ 0 },
};
