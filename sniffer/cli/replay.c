// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* --pcap: judges a capture as if inline, and prints alerts in the shape of Suricata's EVE log. */
#include "../core/report.h"
#include "../core/tunnel.h"
#include "cli.h"

#include <jansson.h>
#include <pcap/pcap.h>
#include <time.h>

#define MAX_CAPTURED (1u << 20)
#define ETHERTYPES 0x10000
#define FIRST_ETHERTYPE 0x600 /* a lower number in its place is a length */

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

/* Of the frame that is being judged. */
static u64 frame_number, frame_time;

static void print_alert(const struct tg_packet *p, const struct tg_source *source)
{
	const struct tg_rule *rule = &source->rule;
	json_t *event = tg_must(json_pack(
		"{so sI ss so so* so so* so s{ss sI sI sI ss}}", "timestamp", timestamp(frame_time),
		"pcap_cnt", (json_int_t)frame_number, "event_type", "alert", "src_ip",
		address(p, p->src), "src_port", p->has_ports ? json_integer(p->sport) : NULL,
		"dest_ip", address(p, p->dst), "dest_port",
		p->has_ports ? json_integer(p->dport) : NULL, "proto", protocol(p->proto), "alert",
		"action", rule->action == TG_DROP ? "blocked" : "allowed", "gid",
		(json_int_t)rule->gid, "signature_id", (json_int_t)rule->sid, "rev",
		(json_int_t)source->rev, "signature", source->msg ?: ""));

	json_dumpf(event, stdout, JSON_COMPACT);
	putchar('\n');
	json_decref(event);
}

struct framing {
	int link, size;
	int type_at; /* where its EtherType is, or -1 if all frames have the following one */
	u16 type;
};

static const struct framing *framing_of(pcap_t *capture, const char *path)
{
	static const struct framing known[] = {
		{ DLT_EN10MB, 14, 12, 0 },
		{ DLT_LINUX_SLL, 16, 14, 0 },
		{ DLT_LINUX_SLL2, 20, 0, 0 },
		{ DLT_RAW, 0, -1, TG_ETHERTYPE_IPV4 },
		{ DLT_IPV4, 0, -1, TG_ETHERTYPE_IPV4 },
		{ DLT_IPV6, 0, -1, TG_ETHERTYPE_IPV4 },
		{ DLT_NULL, 4, -1, TG_ETHERTYPE_IPV4 },
		{ DLT_LOOP, 4, -1, TG_ETHERTYPE_IPV4 },
		{ DLT_PPP, 0, -1, TG_ETHERTYPE_PPP },
		{ DLT_PPP_SERIAL, 0, -1, TG_ETHERTYPE_PPP },
		{ DLT_PPP_ETHER, 0, -1, TG_ETHERTYPE_PPPOE },
		{ DLT_C_HDLC, 4, 2, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].link == pcap_datalink(capture))
			return &known[i];
	tg_die(TG_EXIT_USAGE, "%s: its link type is %s. Capture on Ethernet, raw IP or 'any'", path,
	       pcap_datalink_val_to_description_or_dlt(pcap_datalink(capture)));
}

/* Finds the frame's IP header. If it has none, *@type says what it has in its place. */
static bool find_ip(const struct framing *framing, struct tg_view frame, u16 *type, u32 *at)
{
	*at = framing->size;
	*type = 0;
	if (frame.len < *at)
		return false;
	*type = framing->type_at < 0 ? framing->type : tg_be16(frame.data + framing->type_at);
	return tg_find_ip(frame, type, at);
}

static const char *type_name(u32 type)
{
	switch (type) {
	case 0:
		return "802.3 or cut short";
	case 0x0806:
		return "ARP";
	case TG_ETHERTYPE_MPLS:
	case TG_ETHERTYPE_MPLS_MULTICAST:
		return "MPLS without IP";
	case 0x8863:
		return "PPPoE discovery";
	case TG_ETHERTYPE_PPPOE:
	case TG_ETHERTYPE_PPP:
		return "PPP without IP";
	case 0x88cc:
		return "LLDP";
	case 0x88e5:
		return "MACsec";
	}
	return "unknown";
}

/* @skipped holds the number of frames for each EtherType. */
static void warn_of_skipped(const u64 *skipped)
{
	for (u32 type = 0; type < ETHERTYPES; type++)
		if (skipped[type])
			fprintf(stderr,
				"warning: skipped %llu of %llu frames, with EtherType 0x%04x (%s)\n",
				skipped[type], frame_number, type, type_name(type));
}

int tg_replay(struct tg_detector *detector, const char *path, u32 segment_size)
{
	char error[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_open_offline(path, error);
	const struct framing *framing;
	struct pcap_pkthdr *header;
	struct tg_worker *worker;
	const u8 *frame;
	u64 *skipped;
	u8 *buffer;
	int status;

	if (!capture)
		tg_die(TG_EXIT_USAGE, "--pcap %s: %s", path, error);
	framing = framing_of(capture, path);
	buffer = tg_must(malloc(MAX_CAPTURED + 2 * TG_MARGIN));
	skipped = tg_must(calloc(ETHERTYPES, sizeof(*skipped)));
	worker = tg_detector_worker(detector, print_alert);
	while ((status = pcap_next_ex(capture, &header, &frame)) == 1) {
		u32 at, len;
		u16 type;

		frame_number++;
		frame_time = (u32)header->ts.tv_sec * TG_SECOND + (u32)header->ts.tv_usec;
		if (!find_ip(framing, (struct tg_view){ frame, header->caplen }, &type, &at)) {
			skipped[type < FIRST_ETHERTYPE ? 0 : type]++;
			continue;
		}
		len = min_t(u32, header->caplen - at, MAX_CAPTURED);
		tg_judge(worker, memcpy(buffer + TG_MARGIN, frame + at, len), len, segment_size,
			 frame_time);
	}
	fflush(stdout);
	warn_of_skipped(skipped);
	tg_report(stderr, tg_worker_counters(worker), detector->image,
		  tg_engine_rule_counters(detector->engine));
	if (status == PCAP_ERROR)
		fprintf(stderr, "error: %s: after packet %llu: %s\n", path, frame_number,
			pcap_geterr(capture));
	tg_detector_retire(worker);
	pcap_close(capture);
	free(skipped);
	free(buffer);
	return status == PCAP_ERROR ? TG_EXIT_USAGE : 0;
}
