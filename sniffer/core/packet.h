/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Decodes IP and transport headers. The eBPF program uses it too, so it keeps to what eBPF allows.
 */
#pragma once

#include "types.h"

enum {
	TG_ICMP = 1,
	TG_TCP = 6,
	TG_UDP = 17,
	TG_ICMP6 = 58,
	TG_SCTP = 132,
};

enum {
	TG_FIN = 0x01,
	TG_SYN = 0x02,
	TG_RST = 0x04,
	TG_PSH = 0x08,
	TG_ACK = 0x10,
};

enum {
	TG_MORE_FRAGMENTS = 1,
	TG_DONT_FRAGMENT = 2,
	TG_RESERVED_BIT = 4,
};

/* The segment size of a GSO packet that will be cut at the MSS of its handshake. */
#define TG_SEGMENTS_BY_MSS 0xffffffff
#define TG_MAX_EXTENSIONS 8
#define TG_BPF_HEADERS 512 /* eBPF needs the IP and transport headers to lie within this */
#define TG_IPV4_PREFIX 0xffff00000000ULL

/* An IPv6 address, an IPv4 address within ::ffff:0:0/96, or a port. */
struct tg_value {
	u64 high, low;
};

/* Offsets count from the start of the IP header. */
struct tg_packet {
	struct tg_value src, dst;
	u32 len;
	u32 transport, payload;
	u32 id, seq, ack;
	u16 sport, dport, udp_len, window, icmp_id, icmp_seq, fragment_offset;
	u8 version, proto, ttl, tos, fragment_bits, tcp_flags, icmp_type, icmp_code;
	bool is_fragment, has_ports;
};

/* The bytes at hand, which may be only the start of the packet. */
struct tg_view {
	const u8 *data;
	u32 len;
};

/* The one bounds check for headers. */
TG_INLINE const u8 *tg_peek(struct tg_view view, u64 offset, u32 size)
{
#ifdef __bpf__
	/* The verifier cannot relate two variables, so it gets a constant bound as well. */
	asm volatile("" : "+r"(offset));
	if (offset > TG_BPF_HEADERS)
		return NULL;
	asm volatile("" : "+r"(offset));
#endif
	return offset + size <= view.len ? view.data + offset : NULL;
}

TG_INLINE bool tg_decode_ipv4(struct tg_packet *p, struct tg_view view, u32 len)
{
	const u8 *ip = tg_peek(view, 0, 20);

	if (!ip)
		return false;
	p->transport = (ip[0] & 15) * 4;
	p->tos = ip[1];
	/* BIG TCP leaves the length at zero. */
	p->len = tg_be16(ip + 2) ?: len;
	p->id = tg_be16(ip + 4);
	p->fragment_bits = ip[6] >> 5;
	p->fragment_offset = tg_be16(ip + 6) << 3;
	p->ttl = ip[8];
	p->proto = ip[9];
	p->src.low = TG_IPV4_PREFIX | tg_be32(ip + 12);
	p->dst.low = TG_IPV4_PREFIX | tg_be32(ip + 16);
	p->is_fragment = p->fragment_offset || p->fragment_bits & TG_MORE_FRAGMENTS;
	return p->transport >= 20;
}

/* Steps over IPv6 extension headers, up to the transport header or a fragment's data. */
TG_INLINE bool tg_decode_extensions(struct tg_packet *p, struct tg_view view)
{
	enum {
		HOP_BY_HOP = 0,
		ROUTING = 43,
		FRAGMENT = 44,
		AUTHENTICATION = 51,
		OPTIONS = 60
	};

	for (int i = 0; i <= TG_MAX_EXTENSIONS; i++) {
		const u8 *header = tg_peek(view, p->transport, 8);
		u8 kind = p->proto;

		if (kind != HOP_BY_HOP && kind != ROUTING && kind != FRAGMENT &&
		    kind != AUTHENTICATION && kind != OPTIONS)
			return true;
		if (!header)
			return false;
		p->proto = header[0];
		if (kind != FRAGMENT) {
			p->transport += 8 + header[1] * (kind == AUTHENTICATION ? 4 : 8);
			continue;
		}
		p->transport += 8;
		p->fragment_offset = tg_be16(header + 2) & ~7;
		p->fragment_bits = header[3] & TG_MORE_FRAGMENTS;
		p->id = tg_be32(header + 4);
		p->is_fragment = p->fragment_offset || p->fragment_bits;
		if (p->is_fragment)
			return true;
	}
	return false;
}

TG_INLINE bool tg_decode_ipv6(struct tg_packet *p, struct tg_view view, u32 len)
{
	const u8 *ip = tg_peek(view, 0, 40);

	if (!ip)
		return false;
	p->transport = 40;
	p->len = tg_be16(ip + 4) || len <= 0xffff ? 40u + tg_be16(ip + 4) : len;
	p->proto = ip[6];
	p->ttl = ip[7];
	p->src = (struct tg_value){ tg_be64(ip + 8), tg_be64(ip + 16) };
	p->dst = (struct tg_value){ tg_be64(ip + 24), tg_be64(ip + 32) };
	return tg_decode_extensions(p, view);
}

TG_INLINE bool tg_is_icmp(const struct tg_packet *p)
{
	return p->proto == (p->version == 4 ? TG_ICMP : TG_ICMP6) && !p->is_fragment;
}

TG_INLINE bool tg_decode_transport(struct tg_packet *p, struct tg_view view)
{
	const u8 *header;

	p->payload = p->transport;
	if (p->proto == TG_TCP) {
		header = tg_peek(view, p->transport, 20);
		if (!header || header[12] >> 4 < 5)
			return false;
		p->seq = tg_be32(header + 4);
		p->ack = tg_be32(header + 8);
		p->tcp_flags = header[13];
		p->window = tg_be16(header + 14);
		p->payload += (header[12] >> 4) * 4;
	} else if (p->proto == TG_UDP || p->proto == TG_SCTP || tg_is_icmp(p)) {
		header = tg_peek(view, p->transport, 8);
		if (!header)
			return false;
		p->udp_len = tg_be16(header + 4);
		p->payload += p->proto == TG_SCTP ? 12 : 8;
	} else {
		return true;
	}
	if (tg_is_icmp(p)) {
		p->icmp_type = header[0];
		p->icmp_code = header[1];
		p->icmp_id = tg_be16(header + 4);
		p->icmp_seq = tg_be16(header + 6);
	} else {
		p->sport = tg_be16(header);
		p->dport = tg_be16(header + 2);
		p->has_ports = true;
	}
	return p->payload <= p->len;
}

/* False for a packet that is malformed, or longer than the @len bytes that arrived. */
TG_INLINE bool tg_decode(struct tg_packet *p, struct tg_view view, u32 len)
{
	const u8 *first = tg_peek(view, 0, 1);

	__builtin_memset(p, 0, sizeof(*p));
	if (!first)
		return false;
	p->version = *first >> 4;
	if (p->version == 4 ? !tg_decode_ipv4(p, view, len)
			    : p->version != 6 || !tg_decode_ipv6(p, view, len))
		return false;
	if (p->len > len || p->transport > p->len)
		return false;
	p->payload = p->len;
	return p->is_fragment || tg_decode_transport(p, view);
}

TG_INLINE bool tg_below(struct tg_value a, struct tg_value b)
{
	return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}

/* The same for both directions of a flow. */
struct tg_flow_key {
	struct tg_value addr[2];
	u16 port[2];
	u16 proto, tunnels;
};

/* Fills @key and returns the side of it that sent @p. */
TG_INLINE bool tg_flow_key(struct tg_flow_key *key, const struct tg_packet *p)
{
	bool side = tg_below(p->dst, p->src) || (!tg_below(p->src, p->dst) && p->dport < p->sport);

	key->addr[0] = side ? p->dst : p->src;
	key->addr[1] = side ? p->src : p->dst;
	key->port[0] = side ? p->dport : p->sport;
	key->port[1] = side ? p->sport : p->dport;
	key->proto = p->proto;
	key->tunnels = 0;
	if (tg_is_icmp(p)) {
		/* An echo reply belongs to its request's flow. */
		u8 reply = p->version == 4 ? 0 : 129, request = p->version == 4 ? 8 : 128;

		key->port[0] = p->icmp_type == reply ? request : p->icmp_type;
	}
	return side;
}

/* Whether the first packet seen of a flow comes from its server. */
TG_INLINE bool tg_from_server(const struct tg_packet *p)
{
	if (p->proto != TG_TCP)
		return false;
	return p->tcp_flags & TG_SYN ? p->tcp_flags & TG_ACK : p->sport < p->dport;
}

/*
 * Whether a TCP packet without SYN completes the handshake. Any data does, since rules for
 * established flows would otherwise miss what follows half a handshake.
 */
TG_INLINE bool tg_establishes(const struct tg_packet *p, bool from_client)
{
	return p->payload < p->len || (from_client && (p->tcp_flags & (TG_ACK | TG_RST)) == TG_ACK);
}
