// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* --check: which rules are enforced, why the others are not, and which flows each can meet. */
#include "../core/header.h"
#include "cli.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <jansson.h>

/* Linux's default range of client ports. */
#define FIRST_EPHEMERAL 32768
#define LAST_EPHEMERAL 60999

static bool parse_host(const char *text, struct tg_value *value, u8 *version)
{
	u8 bytes[16];

	*version = strchr(text, ':') ? 6 : 4;
	if (inet_pton(*version == 6 ? AF_INET6 : AF_INET, text, bytes) != 1)
		return false;
	if (*version == 6)
		*value = (struct tg_value){ tg_be64(bytes), tg_be64(bytes + 8) };
	else
		*value = (struct tg_value){ 0, TG_IPV4_PREFIX | tg_be32(bytes) };
	return true;
}

/* A packet from the flow's client, with its source port left open. */
static struct tg_packet parse_flow(const char *text)
{
	char proto[8] = "", client[48], server[48], extra;
	struct tg_packet p = { 0 };
	unsigned int port;
	int fields =
		sscanf(text, "%7[^,],%47[^,],%47[^,],%6u%c", proto, client, server, &port, &extra);

	p.proto = !strcmp(proto, "tcp")	   ? TG_TCP
		  : !strcmp(proto, "udp")  ? TG_UDP
		  : !strcmp(proto, "icmp") ? TG_ICMP
					   : 0;
	if (fields != 4 || !p.proto || port > 65535 || !parse_host(client, &p.src, &p.version) ||
	    !parse_host(server, &p.dst, &p.version))
		tg_die(TG_EXIT_USAGE, "--flow %s: expected tcp|udp|icmp,CLIENT,SERVER,PORT", text);
	p.dport = port;
	p.has_ports = p.proto != TG_ICMP;
	return p;
}

/* An ephemeral port within @ports, if there is one. */
static u16 ephemeral_port(const struct tg_image *image, struct tg_span ports)
{
	for (u32 i = 0; i < ports.count; i++) {
		const struct tg_range *range =
			tg_item(image, TG_RANGES, struct tg_range, ports.first + i);

		if (range->last.low >= FIRST_EPHEMERAL && range->first.low <= LAST_EPHEMERAL)
			return max_t(u16, range->first.low, FIRST_EPHEMERAL);
	}
	return FIRST_EPHEMERAL;
}

/* Whether the rule can match a packet of the flow, in a direction that its keywords allow. */
static bool applies(const struct tg_image *image, const struct tg_rule *rule,
		    struct tg_packet request)
{
	const struct tg_span client_ports[] = { rule->sport, rule->dport };
	struct tg_packet reply = request;

	if (rule->refuses & (request.version == 4 ? TG_IPV4 : TG_IPV6))
		return false;
	reply.src = request.dst;
	reply.dst = request.src;
	reply.sport = request.dport;
	for (size_t i = 0; i < ARRAY_SIZE(client_ports); i++) {
		request.sport = reply.dport = ephemeral_port(image, client_ports[i]);
		if ((!(rule->refuses & TG_TO_SERVER) && tg_header_fits(image, rule, &request)) ||
		    (!(rule->refuses & TG_TO_CLIENT) && tg_header_fits(image, rule, &reply)))
			return true;
	}
	return false;
}

/* JSON has to be UTF-8, which neither a file's name nor a quotation that was cut short need be. */
static json_t *text_or_ascii(const char *text)
{
	json_t *string = json_string(text);
	char *ascii;

	if (string || !text)
		return string;
	ascii = tg_must(strdup(text));
	for (char *at = ascii; *at; at++)
		*at = *at & 0x80 ? '?' : *at;
	string = json_string(ascii);
	free(ascii);
	return string;
}

static void print_json(const struct tg_source *source, json_t *fits)
{
	char action[16] = "";
	json_t *line;

	for (size_t i = 0; isalpha((u8)source->text[i]) && i < sizeof(action) - 1; i++)
		action[i] = tg_lower(source->text[i]);
	line = tg_must(json_pack("{so sI sI sI sI ss ss sb so? sb so ss}", "file",
				 text_or_ascii(source->file), "line", (json_int_t)source->line,
				 "gid", (json_int_t)source->rule.gid, "sid",
				 (json_int_t)source->rule.sid, "rev", (json_int_t)source->rev,
				 "msg", source->msg ?: "", "action", action, "enforced",
				 !source->reason, "reason", text_or_ascii(source->reason), "broken",
				 source->broken, "applies", fits, "text", source->text));
	json_dumpf(line, stdout, JSON_COMPACT);
	putchar('\n');
	json_decref(line);
}

int tg_check(const struct tg_ruleset *set, bool json, char *const *flows)
{
	struct tg_image *image = tg_ruleset_image(set);
	tg_list(struct tg_packet) requests = { 0 };
	bool several_files =
		set->sources.count &&
		set->sources.items[0].file != set->sources.items[set->sources.count - 1].file;

	for (; *flows; flows++)
		*tg_push(requests) = parse_flow(*flows);
	tg_each(source, set->sources) {
		json_t *fits;

		if (!json) {
			if (several_files &&
			    (source == set->sources.items || source->file != source[-1].file))
				printf("%s:\n", source->file);
			printf("line %u: sid %u: %s%s\n", source->line, source->rule.sid,
			       source->reason ? "not enforced: " : "enforced",
			       source->reason ?: "");
			continue;
		}
		fits = json_array();
		tg_each(request, requests)
			json_array_append_new(
				fits, json_boolean(applies(image, &source->rule, *request)));
		print_json(source, fits);
	}
	if (!json)
		printf("%u of %zu rules enforced\n", image->section[TG_RULES].count,
		       set->sources.count);
	free(requests.items);
	free(image);
	return 0;
}
