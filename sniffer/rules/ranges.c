// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Address and port lists, with their variables and negations, as sorted ranges. */
#include "parser.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NESTING 16
#define MAX_ITEMS (1u << 18)

typedef unsigned __int128 u128;

struct domain {
	struct tg_keyword label;
	u128 last;
	void (*parse_item)(struct tg_parser *parser, char *text, bool negated);
};

/* Suricata's, except that HOME_NET is the testbed's server subnet. */
static char *const stock_variables[] = {
	"HOME_NET=10.2.0.0/24",
	"EXTERNAL_NET=!$HOME_NET",
	"HTTP_SERVERS=$HOME_NET",
	"SMTP_SERVERS=$HOME_NET",
	"SQL_SERVERS=$HOME_NET",
	"DNS_SERVERS=$HOME_NET",
	"TELNET_SERVERS=$HOME_NET",
	"AIM_SERVERS=$EXTERNAL_NET",
	"DC_SERVERS=$HOME_NET",
	"DNP3_SERVER=$HOME_NET",
	"DNP3_CLIENT=$HOME_NET",
	"MODBUS_CLIENT=$HOME_NET",
	"MODBUS_SERVER=$HOME_NET",
	"ENIP_CLIENT=$HOME_NET",
	"ENIP_SERVER=$HOME_NET",
	"HTTP_PORTS=80",
	"SHELLCODE_PORTS=!80",
	"ORACLE_PORTS=1521",
	"SSH_PORTS=22",
	"DNP3_PORTS=20000",
	"MODBUS_PORTS=502",
	"FILE_DATA_PORTS=[$HTTP_PORTS,110,143]",
	"FTP_PORTS=21",
	"GENEVE_PORTS=6081",
	"VXLAN_PORTS=4789",
	"TEREDO_PORTS=3544",
	"SIP_PORTS=[5060,5061]",
	NULL,
};

static u128 wide(struct tg_value value)
{
	return (u128)value.high << 64 | value.low;
}

static struct tg_range range(u128 first, u128 last)
{
	return (struct tg_range){ { first >> 64, first }, { last >> 64, last } };
}

static void note(struct tg_parser *parser, struct tg_range item, bool negated)
{
	if (parser->included.count + parser->excluded.count > MAX_ITEMS)
		tg_fail(parser, "%s: the list has over %u items", parser->keyword->name, MAX_ITEMS);
	*(negated ? tg_push(parser->excluded) : tg_push(parser->included)) = item;
}

static u128 address(struct tg_parser *parser, const char *text, bool *ipv4)
{
	u8 bytes[16];

	*ipv4 = inet_pton(AF_INET, text, bytes) == 1;
	if (*ipv4)
		return TG_IPV4_PREFIX | tg_be32(bytes);
	if (inet_pton(AF_INET6, text, bytes) != 1)
		tg_reject(parser, text, "an IP address, a network, a range or a $VARIABLE");
	return (u128)tg_be64(bytes) << 64 | tg_be64(bytes + 8);
}

static void parse_address(struct tg_parser *parser, char *text, bool negated)
{
	const u128 ipv4_first = TG_IPV4_PREFIX, ipv4_last = TG_IPV4_PREFIX | 0xffffffff;
	bool is_range = strchr(text, '-'), ipv4, same;
	u128 first = address(parser, tg_next(&text, "/-"), &ipv4), last = first, hosts;

	if (is_range) {
		last = address(parser, text, &same);
		if (same != ipv4 || last < first)
			tg_reject(parser, text, "the range to end above its start");
	} else if (text) {
		if (ipv4 && strchr(text, '.')) {
			hosts = (u32)~address(parser, text, &same);
			if (hosts & (hosts + 1))
				tg_reject(parser, text, "a netmask");
		} else {
			int bits =
				tg_number(parser, text, 10, 0, ipv4 ? 32 : 128) + (ipv4 ? 96 : 0);

			hosts = bits == 128 ? 0 : ~(u128)0 >> bits;
		}
		first &= ~hosts;
		last |= hosts;
	}
	/* IPv4 addresses are stored within ::ffff:0:0/96, but ::/0 must not match them. */
	if (!ipv4 && first < ipv4_first && last > ipv4_last) {
		note(parser, range(first, ipv4_first - 1), negated);
		first = ipv4_last + 1;
	}
	note(parser, range(first, last), negated);
}

static void parse_port(struct tg_parser *parser, char *text, bool negated)
{
	char *low = tg_next(&text, ":");
	u16 first = text && !*low ? 0 : tg_number(parser, low, 10, 0, 65535), last = first;

	if (text)
		last = *text ? tg_number(parser, text, 10, first, 65535) : 65535;
	note(parser, range(first, last), negated);
}

static const struct domain addresses = { { .name = "address", .flags = TG_STRICT },
					 ~(u128)0,
					 parse_address };
static const struct domain ports = { { .name = "port", .flags = TG_STRICT }, 65535, parse_port };

static const char *look_up(char *const *variables, const char *name)
{
	const char *value = NULL;
	size_t len = strlen(name);

	for (; variables && *variables; variables++)
		if (!strncmp(*variables, name, len) && (*variables)[len] == '=')
			value = *variables + len + 1;
	return value;
}

static char *expand(struct tg_parser *parser, const char *name)
{
	const char *value =
		look_up(parser->input->variables, name) ?: look_up(stock_variables, name);

	if (!value)
		tg_fail(parser, "$%.80s is not defined. Give it a value with --var %.80s=VALUE",
			name, name);
	if (parser->copies.count > MAX_ITEMS)
		tg_fail(parser, "$%.80s expands without end", name);
	return *tg_push(parser->copies) = tg_must(strdup(value));
}

static int by_first(const void *a, const void *b)
{
	const struct tg_range *x = a, *y = b;

	return tg_below(y->first, x->first) - tg_below(x->first, y->first);
}

/* Sorts and joins ranges, and returns how many are left. */
static size_t join(struct tg_range *ranges, size_t count)
{
	size_t last = 0;

	if (!count)
		return 0;
	qsort(ranges, count, sizeof(*ranges), by_first);
	for (size_t i = 1; i < count; i++)
		if (tg_below(ranges[last].last, ranges[i].first))
			ranges[++last] = ranges[i];
		else if (tg_below(ranges[last].last, ranges[i].last))
			ranges[last].last = ranges[i].last;
	return last + 1;
}

static void parse_list(struct tg_parser *parser, const struct domain *domain, char *text,
		       int depth);

/* Appends to the ruleset's ranges all that @text includes and does not exclude. */
static struct tg_span evaluate(struct tg_parser *parser, const struct domain *domain, char *text,
			       int depth)
{
	size_t in = parser->included.count, out = parser->excluded.count, hole = out, holes, kept;
	struct tg_span span = { parser->set->ranges.count, 0 };

	parse_list(parser, domain, text, depth);
	if (parser->included.count == in)
		note(parser, range(0, domain->last), false);
	kept = in + join(parser->included.items + in, parser->included.count - in);
	holes = parser->excluded.count;
	if (holes > out)
		holes = out + join(parser->excluded.items + out, holes - out);

	for (size_t i = in; i < kept; i++) {
		u128 first = wide(parser->included.items[i].first);
		u128 last = wide(parser->included.items[i].last);
		bool covered = false;

		for (; hole < holes && wide(parser->excluded.items[hole].first) <= last; hole++) {
			struct tg_range gap = parser->excluded.items[hole];

			if (wide(gap.first) > first)
				*tg_push(parser->set->ranges) = range(first, wide(gap.first) - 1);
			covered = wide(gap.last) >= last;
			if (covered)
				break;
			first = max_t(u128, first, wide(gap.last) + 1);
		}
		if (!covered)
			*tg_push(parser->set->ranges) = range(first, last);
	}
	parser->included.count = in;
	parser->excluded.count = out;
	span.count = parser->set->ranges.count - span.first;
	return span;
}

static void parse_item(struct tg_parser *parser, const struct domain *domain, char *text, int depth)
{
	bool negated = tg_skip(&text, "!");
	size_t len = strlen(text);
	struct tg_span inner;

	parser->notes.negated_hosts |= negated && domain == &addresses;
	if (!strcasecmp(text, "any")) {
		note(parser, range(0, domain->last), negated);
		return;
	}
	if (*text == '$') {
		text = expand(parser, text + 1);
	} else if (*text == '[' && text[len - 1] == ']') {
		text[len - 1] = 0;
		text++;
	} else {
		domain->parse_item(parser, text, negated);
		return;
	}
	/* As in Suricata, an exclusion in an inner list holds for the outer list too. */
	if (!negated) {
		parse_list(parser, domain, text, depth + 1);
		return;
	}
	inner = evaluate(parser, domain, text, depth + 1);
	for (u32 i = 0; i < inner.count; i++)
		note(parser, parser->set->ranges.items[inner.first + i], true);
	parser->set->ranges.count = inner.first;
}

static void parse_list(struct tg_parser *parser, const struct domain *domain, char *text, int depth)
{
	int open = 0;

	if (depth > MAX_NESTING)
		tg_fail(parser, "%s: lists nest too deeply, or a variable refers to itself",
			domain->label.name);
	for (char *at = text;; at++) {
		bool last = !*at;

		open += (*at == '[') - (*at == ']');
		if (!last && (*at != ',' || open))
			continue;
		*at = 0;
		parse_item(parser, domain, tg_trim(text), depth);
		if (last)
			return;
		text = at + 1;
	}
}

static struct tg_span parse(struct tg_parser *parser, const struct domain *domain, char *text)
{
	const struct tg_range *first;
	struct tg_span span;

	parser->keyword = &domain->label;
	span = evaluate(parser, domain, text, 0);
	if (!span.count)
		tg_fail(parser, "%s: the list excludes everything, so the rule can never match",
			domain->label.name);
	first = &parser->set->ranges.items[span.first];
	if (wide(first->first) || wide(first->last) != domain->last)
		return span;
	parser->set->ranges.count = span.first;
	return (struct tg_span){ 0, 0 };
}

struct tg_span tg_parse_addresses(struct tg_parser *parser, char *text)
{
	return parse(parser, &addresses, text);
}

struct tg_span tg_parse_ports(struct tg_parser *parser, char *text)
{
	return parse(parser, &ports, text);
}
