// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* --pcap: judges a capture as if inline, and prints alerts in the shape of Suricata's EVE log. */
#include "cli.h"

#include <jansson.h>
#include <pcap/pcap.h>
#include <time.h>

#define MAX_CAPTURED (1u << 20)

/* EVE writes an IPv6 address in full. */
static json_t *address(const struct tg_packet *p, struct tg_value v)
{
	if (p->version == 4)
		return json_sprintf("%hhu.%hhu.%hhu.%hhu", (u8)(v.low >> 24), (u8)(v.low >> 16),
				    (u8)(v.low >> 8), (u8)v.low);
	return json_sprintf("%04hx:%04hx:%04hx:%04hx:%04hx:%04hx:%04hx:%04hx", (u16)(v.high >> 48),
			    (u16)(v.high >> 32), (u16)(v.high >> 16), (u16)v.high,
			    (u16)(v.low >> 48), (u16)(v.low >> 32), (u16)(v.low >> 16), (u16)v.low);
}

static json_t *protocol(u8 proto)
{
	static const char *const names[256] = {
		[TG_ICMP] = "ICMP",	  [TG_TCP] = "TCP",   [TG_UDP] = "UDP",
		[TG_ICMP6] = "IPv6-ICMP", [TG_SCTP] = "SCTP",
	};

	return names[proto] ? json_string(names[proto]) : json_sprintf("%03u", proto);
}

static json_t *timestamp(u64 now)
{
	time_t seconds = now / TG_SECOND;
	char text[64];

	strftime(text, sizeof(text), "%FT%T", gmtime(&seconds));
	return json_sprintf("%s.%06llu+0000", text, now % TG_SECOND);
}

static u64 frame_number;

static void print_alert(struct tg_worker *worker, const struct tg_rule *rule)
{
	const struct tg_source *source = tg_source_of(worker, rule);
	const struct tg_packet *p = &worker->job.packet;
	json_t *event = tg_must(
		json_pack("{so sI ss so so* so so* so s{ss sI sI sI ss}}", "timestamp",
			  timestamp(worker->now), "pcap_cnt", (json_int_t)frame_number,
			  "event_type", "alert", "src_ip", address(p, p->src), "src_port",
			  p->has_ports ? json_integer(p->sport) : NULL, "dest_ip",
			  address(p, p->dst), "dest_port",
			  p->has_ports ? json_integer(p->dport) : NULL, "proto", protocol(p->proto),
			  "alert", "action", rule->action == TG_DROP ? "blocked" : "allowed", "gid",
			  (json_int_t)source->gid, "signature_id", (json_int_t)source->sid, "rev",
			  (json_int_t)source->rev, "signature", source->msg ?: ""));

	json_dumpf(event, stdout, JSON_COMPACT);
	putchar('\n');
	json_decref(event);
}

struct framing {
	int link, size;
	int type_at; /* of the EtherType, or -1 if all frames are IP */
};

static const struct framing *framing_of(pcap_t *capture, const char *path)
{
	static const struct framing known[] = {
		{ DLT_EN10MB, 14, 12 }, { DLT_LINUX_SLL, 16, 14 }, { DLT_LINUX_SLL2, 20, 0 },
		{ DLT_RAW, 0, -1 },	{ DLT_IPV4, 0, -1 },	   { DLT_IPV6, 0, -1 },
		{ DLT_NULL, 4, -1 },	{ DLT_LOOP, 4, -1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].link == pcap_datalink(capture))
			return &known[i];
	tg_die(TG_EXIT_USAGE, "%s: its link type is %s. Capture on Ethernet, raw IP or 'any'", path,
	       pcap_datalink_val_to_description_or_dlt(pcap_datalink(capture)));
}

/* Where the frame's IP header starts, or -1 if it has none. */
static int ip_offset(const struct framing *framing, struct tg_view frame)
{
	int at = framing->size;
	const u8 *type;

	if (frame.len < (u32)at)
		return -1;
	if (framing->type_at < 0)
		return at;
	type = frame.data + framing->type_at;
	for (; type && (tg_be16(type) == 0x8100 || tg_be16(type) == 0x88a8); at += 4)
		type = tg_peek(frame, at + 2, 2);
	return type && (tg_be16(type) == 0x0800 || tg_be16(type) == 0x86dd) ? at : -1;
}

int tg_replay(struct tg_detector *detector, const char *path, u32 segment_size)
{
	char error[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_open_offline(path, error);
	const struct framing *framing;
	struct pcap_pkthdr *header;
	struct tg_worker *worker;
	const u8 *frame;
	u8 *buffer;
	int status;

	if (!capture)
		tg_die(TG_EXIT_USAGE, "--pcap %s: %s", path, error);
	framing = framing_of(capture, path);
	buffer = tg_must(malloc(MAX_CAPTURED + 2 * TG_MARGIN));
	worker = tg_detector_worker(detector);
	worker->hooks.alert = print_alert;
	while ((status = pcap_next_ex(capture, &header, &frame)) == 1) {
		int at = ip_offset(framing, (struct tg_view){ frame, header->caplen });
		u32 len = min_t(u32, header->caplen - at, MAX_CAPTURED);

		frame_number++;
		if (at >= 0)
			tg_judge(worker, memcpy(buffer + TG_MARGIN, frame + at, len), len,
				 segment_size,
				 (u32)header->ts.tv_sec * TG_SECOND + (u32)header->ts.tv_usec);
	}
	fflush(stdout);
	fprintf(stderr, TG_COUNTERS_FORMAT,
		TG_COUNTERS_ARGS(worker->counters, detector->image->section[TG_RULES].count));
	if (status == PCAP_ERROR)
		fprintf(stderr, "error: %s: after packet %llu: %s\n", path, frame_number,
			pcap_geterr(capture));
	tg_detector_retire(worker);
	pcap_close(capture);
	free(buffer);
	return status == PCAP_ERROR ? TG_EXIT_USAGE : 0;
}
