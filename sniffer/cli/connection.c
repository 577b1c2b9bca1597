// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A made-up TCP connection, for timing the engine with no kernel in the way. */
#include "bench.h"

#include <endian.h>
#include <linux/ip.h>
#include <linux/tcp.h>
#include <time.h>

/* The pause between connections, so that no threshold hides a match. */
#define PAUSE (86400 * TG_SECOND)

struct headers {
	struct iphdr ip;
	struct tcphdr tcp;
};

struct tg_connection tg_connection_open(struct tg_detector *detector)
{
	size_t size = sizeof(struct headers) + TG_GSO_PAYLOAD + 2 * TG_MARGIN;
	struct tg_worker *worker = tg_detector_worker(detector, NULL);

	return (struct tg_connection){ .image = detector->image,
				       .worker = worker,
				       .counters = tg_worker_counters(worker),
				       .buffer = tg_must(malloc(size)) };
}

void tg_connection_close(struct tg_connection *c)
{
	tg_detector_retire(c->worker);
	free(c->buffer);
}

static enum tg_verdict send_packet(struct tg_connection *c, bool from_client, bool syn,
				   const u8 *payload, u32 len)
{
	u32 client = htobe32(0x0a010002), server = htobe32(0x0a020002);
	u32 first = c->serial, next = first + 1 + c->sent, own = from_client ? next : first + 1;
	u16 port = 40000 + c->serial % 256;
	u8 *packet = c->buffer + TG_MARGIN;
	struct headers headers = {
		.ip = { .version = 4,
			.ihl = 5,
			.tot_len = htobe16(sizeof(headers) + len),
			.ttl = 64,
			.protocol = TG_TCP,
			.saddr = from_client ? client : server,
			.daddr = from_client ? server : client },
		.tcp = { .source = htobe16(from_client ? port : 5201),
			 .dest = htobe16(from_client ? 5201 : port),
			 .seq = htobe32(syn ? first : own),
			 .ack_seq = htobe32(from_client ? first + 1 : next),
			 .doff = 5,
			 .syn = syn,
			 .ack = !syn || !from_client },
	};

	memcpy(packet, &headers, sizeof(headers));
	if (len)
		memcpy(packet + sizeof(headers), payload, len);
	c->sent += len;
	return tg_judge(c->worker, packet, sizeof(headers) + len, c->segment_size,
			c->serial * PAUSE);
}

static void reconnect(struct tg_connection *c)
{
	c->serial++;
	c->sent = 0;
	send_packet(c, true, true, NULL, 0);
	send_packet(c, false, true, NULL, 0);
}

bool tg_is_harmless(struct tg_connection *c, const u8 *data, u32 len)
{
	u64 alerts;

	/* Sent as one segment, it matches whatever it could match in any segmentation. */
	c->segment_size = 0;
	reconnect(c);
	alerts = c->counters->alerts;
	return send_packet(c, true, false, data, len) == TG_ACCEPTED &&
	       c->counters->alerts == alerts;
}

double tg_speed(struct tg_connection *c, const u8 *sample, u32 size, double seconds)
{
	clock_t start = clock();
	double spent;

	*c->counters = (struct tg_counters){ 0 };
	c->segment_size = TG_SEGMENT;
	reconnect(c);
	do {
		for (u32 at = 0; at + size <= TG_SAMPLE; at += size) {
			/* A blocked flow is not inspected any further, and would look fast. */
			if (send_packet(c, true, false, sample + at, size) != TG_ACCEPTED)
				reconnect(c);
			else if ((at + size) % TG_GSO_PAYLOAD < size)
				send_packet(c, false, false, NULL, 0);
		}
		spent = (double)(clock() - start) / CLOCKS_PER_SEC;
	} while (spent < seconds);
	return c->counters->bytes * 8e-9 / spent;
}
