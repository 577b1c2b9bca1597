// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* --bench: times the engine alone, on one core, over one TCP connection with no kernel in the way.
 */
#include "cli.h"

#include <endian.h>
#include <linux/ip.h>
#include <linux/tcp.h>
#include <time.h>

#define SEGMENT 1448
#define GSO_PAYLOAD (45 * SEGMENT)
#define SAMPLE (64 * GSO_PAYLOAD)
#define SECONDS 0.5

struct headers {
	struct iphdr ip;
	struct tcphdr tcp;
};

struct connection {
	struct tg_worker *worker;
	u8 *packet;
	u32 sent;
	u16 port;
};

static void fill_random(u8 *sample, const struct tg_image *image)
{
	for (u32 i = 0; i < SAMPLE; i++)
		sample[i] = random();
}

/* Words with English's letter frequencies. */
static void fill_text(u8 *sample, const struct tg_image *image)
{
	static const char letters[] =
		"                  eeeeeeeeeettttttttaaaaaaaooooooiiiiiinnnnnnssssshhhhh"
		"rrrrrdddlllccuummwwffggyyppbvk,.\n";

	for (u32 i = 0; i < SAMPLE; i++)
		sample[i] = letters[random() % (sizeof(letters) - 1)];
}

static void fill_http(u8 *sample, const struct tg_image *image)
{
	for (u32 at = 0; at < SAMPLE;)
		at += snprintf(
			(char *)sample + at, SAMPLE + 1 - at,
			"GET /shop/item/%ld?page=%ld HTTP/1.1\r\nHost: www.example.org\r\n"
			"User-Agent: Mozilla/5.0 (X11; Linux x86_64)\r\nAccept: text/html,*/*\r\n"
			"Accept-Encoding: gzip, deflate\r\nCookie: session=%lx\r\n\r\n",
			random(), random() % 100, random());
}

static void fill_zeros(u8 *sample, const struct tg_image *image)
{
	memset(sample, 0, SAMPLE);
}

/* The rules' own literals back to back, each with its first or last byte wrong. */
static void fill_near_misses(u8 *sample, const struct tg_image *image)
{
	u32 count = image->section[TG_LITERALS].count;

	fill_zeros(sample, image);
	for (u32 at = 0; count && at + TG_MAX_LITERAL <= SAMPLE;) {
		struct tg_span text =
			tg_item(image, TG_LITERALS, struct tg_literal, random() % count)->text;

		memcpy(sample + at, tg_item(image, TG_BYTES, u8, text.first), text.count);
		sample[at + (random() & 1 ? 0 : text.count - 1)] ^= 0x80;
		at += text.count;
	}
}

static enum tg_verdict send_packet(struct connection *c, bool from_client, bool syn,
				   const u8 *payload, u32 len)
{
	u32 client = htobe32(0x0a010002), server = htobe32(0x0a020002), next = c->sent + 1;
	struct headers headers = {
		.ip = { .version = 4,
			.ihl = 5,
			.tot_len = htobe16(sizeof(headers) + len),
			.ttl = 64,
			.protocol = TG_TCP,
			.saddr = from_client ? client : server,
			.daddr = from_client ? server : client },
		.tcp = { .source = htobe16(from_client ? c->port : 5201),
			 .dest = htobe16(from_client ? 5201 : c->port),
			 .seq = htobe32(syn	      ? 0
					: from_client ? next
						      : 1),
			 .ack_seq = htobe32(from_client ? 1 : next),
			 .doff = 5,
			 .syn = syn,
			 .ack = !syn || !from_client },
	};

	memcpy(c->packet, &headers, sizeof(headers));
	if (len)
		memcpy(c->packet + sizeof(headers), payload, len);
	c->sent += len;
	return tg_judge(c->worker, c->packet, sizeof(headers) + len, SEGMENT, 0);
}

static void reconnect(struct connection *c)
{
	c->port = 32768 + (c->port + 1) % 16384;
	c->sent = 0;
	send_packet(c, true, true, NULL, 0);
	send_packet(c, false, true, NULL, 0);
}

static double cpu_seconds(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

static void measure(struct connection *c, const char *name, const u8 *sample, u32 size)
{
	struct tg_counters *counters = &c->worker->counters;
	double start = cpu_seconds(), spent;

	*counters = (struct tg_counters){ 0 };
	reconnect(c);
	do {
		for (u32 at = 0; at + size <= SAMPLE; at += size) {
			/* A blocked flow is not inspected any further, and would look fast. */
			if (send_packet(c, true, false, sample + at, size) != TG_ACCEPTED)
				reconnect(c);
			else if ((at + size) % GSO_PAYLOAD < size)
				send_packet(c, false, false, NULL, 0);
		}
		spent = cpu_seconds() - start;
	} while (spent < SECONDS);
	printf("{\"payload\":\"%s\",\"packet_size\":%u,\"gbit_per_second\":%.2f,\"alerts\":%llu,\"dropped\":%llu}\n",
	       name, size, counters->bytes * 8e-9 / spent, counters->alerts,
	       counters->dropped + counters->uninspected);
}

int tg_bench(struct tg_detector *detector, const char *only)
{
	static const struct {
		const char *name;
		void (*fill)(u8 *sample, const struct tg_image *image);
	} payloads[] = {
		{ "random", fill_random },
		{ "text", fill_text },
		{ "http", fill_http },
		{ "zeros", fill_zeros },
		{ "near-miss", fill_near_misses },
	};
	static const u32 sizes[] = { GSO_PAYLOAD, SEGMENT, 64 };
	u8 *buffer = tg_must(malloc(sizeof(struct headers) + GSO_PAYLOAD + 2 * TG_MARGIN));
	struct connection c = { .worker = tg_detector_worker(detector),
				.packet = buffer + TG_MARGIN };
	u8 *sample = tg_must(malloc(SAMPLE + 1));

	for (size_t i = 0; i < ARRAY_SIZE(payloads); i++) {
		if (only && strcmp(only, payloads[i].name))
			continue;
		payloads[i].fill(sample, detector->image);
		for (size_t j = 0; j < ARRAY_SIZE(sizes); j++)
			measure(&c, payloads[i].name, sample, sizes[j]);
	}
	if (!c.port)
		tg_die(TG_EXIT_USAGE, "--bench=%s: expected random, text, http, zeros or near-miss",
		       only);
	tg_detector_retire(c.worker);
	free(sample);
	free(buffer);
	return 0;
}
