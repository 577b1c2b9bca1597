// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "tunnel.h"

#define MAX_HEADERS 32
#define VXLAN_PORT 4789
#define GENEVE_PORT 6081

enum {
	IP_IN_IP = 4,
	IPV6_IN_IP = 41,
	GRE = 47,
};

enum {
	VLAN = 0x8100,

	PROVIDER_VLAN = 0x88a8,
	ERSPAN = 0x88be,
	NSH = 0x894f,
	OLD_PROVIDER_VLAN = 0x9100,
};

/* For a header of @size bytes that ends in the EtherType of what follows. */
static bool skip_typed(struct tg_view frame, u16 *type, u32 *at, u32 size)
{
	const u8 *header = tg_peek(frame, *at, size);

	if (header) {
		*type = tg_be16(header + size - 2);
		*at += size;
	}
	return header;
}

/* The address and control bytes are optional, and so is the protocol's leading zero. */
static bool skip_ppp(struct tg_view frame, u16 *type, u32 *at)
{
	const u8 *header = tg_peek(frame, *at, 4), *protocol = header;

	if (!header)
		return false;
	if (tg_be16(protocol) == 0xff03)
		protocol += 2;
	if (!*protocol)
		protocol++;
	if (*protocol != 0x21 && *protocol != 0x57)
		return false;
	*type = *protocol == 0x21 ? TG_ETHERTYPE_IPV4 : TG_ETHERTYPE_IPV6;
	*at += protocol + 1 - header;
	return true;
}

/* Nothing names what follows the last label, so its first four bits have to tell. */
static bool skip_label(struct tg_view frame, u16 *type, u32 *at)
{
	const u8 *label = tg_peek(frame, *at, 5);

	if (!label)
		return false;
	*at += 4;
	if (!(label[2] & 1))
		return true;
	switch (label[4] >> 4) {
	case 0: /* the control word of an Ethernet pseudowire */
		*at += 4;
		*type = TG_ETHERTYPE_ETHERNET;
		return true;
	case 4:
		*type = TG_ETHERTYPE_IPV4;
		return true;
	case 6:
		*type = TG_ETHERTYPE_IPV6;
		return true;
	}
	return false;
}

static bool skip_nsh(struct tg_view frame, u16 *type, u32 *at)
{
	static const u16 next[] = {
		0,   TG_ETHERTYPE_IPV4, TG_ETHERTYPE_IPV6, TG_ETHERTYPE_ETHERNET,
		NSH, TG_ETHERTYPE_MPLS
	};
	const u8 *header = tg_peek(frame, *at, 4);

	if (!header || !header[3] || header[3] >= ARRAY_SIZE(next))
		return false;
	*type = next[header[3]];
	*at += (header[1] & 0x3f) * 4;
	return true;
}

static bool skip_header(struct tg_view frame, u16 *type, u32 *at)
{
	switch (*type) {
	case TG_ETHERTYPE_ETHERNET:
		return skip_typed(frame, type, at, 14);
	case VLAN:
	case PROVIDER_VLAN:
	case OLD_PROVIDER_VLAN:
		return skip_typed(frame, type, at, 4);
	case NSH:
		return skip_nsh(frame, type, at);
	case ERSPAN:
		return skip_typed(frame, type, at, 8 + 14);
	case TG_ETHERTYPE_PPPOE:
		*at += 6;
		return skip_ppp(frame, type, at);
	case TG_ETHERTYPE_PPP:
		return skip_ppp(frame, type, at);
	case TG_ETHERTYPE_MPLS:
	case TG_ETHERTYPE_MPLS_MULTICAST:
		return skip_label(frame, type, at);
	}
	return false;
}

bool tg_find_ip(struct tg_view frame, u16 *type, u32 *at)
{
	for (int i = 0; *type != TG_ETHERTYPE_IPV4 && *type != TG_ETHERTYPE_IPV6; i++)
		if (i == MAX_HEADERS || !skip_header(frame, type, at))
			return false;
	return *at <= frame.len;
}

static bool find_in_gre(struct tg_view payload, u32 *at)
{
	enum {
		CHECKSUM = 0x8000,
		ROUTING = 0x4000,
		KEY = 0x2000,
		SEQUENCE = 0x1000,
		ACKNOWLEDGEMENT = 0x0080,
	};
	static const u16 optional[] = { CHECKSUM, KEY, SEQUENCE, ACKNOWLEDGEMENT };
	const u8 *header = tg_peek(payload, 0, 4);
	u16 flags, type;

	if (!header)
		return false;
	flags = tg_be16(header);
	type = tg_be16(header + 2);
	*at = 4;
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		*at += flags & optional[i] ? 4 : 0;
	/* ERSPAN type I has no sequence number, and no header of its own. */
	if (type == ERSPAN && !(flags & SEQUENCE))
		type = TG_ETHERTYPE_ETHERNET;
	return !(flags & ROUTING) && tg_find_ip(payload, &type, at);
}

static bool find_in_vxlan(struct tg_view payload, u32 *at)
{
	const u8 *header = tg_peek(payload, 0, 8), has_identifier = 0x08;
	u16 type = TG_ETHERTYPE_ETHERNET;

	*at = 8;
	return header && *header & has_identifier && tg_find_ip(payload, &type, at);
}

static bool find_in_geneve(struct tg_view payload, u32 *at)
{
	const u8 *header = tg_peek(payload, 0, 8);
	u16 type;

	/* The top two bits are the version, and the rest the length of the options. */
	if (!header || *header >> 6)
		return false;
	type = tg_be16(header + 2);
	*at = 8 + *header * 4;
	return tg_find_ip(payload, &type, at);
}

static bool is_udp_on(const struct tg_packet *p, u16 port)
{
	return p->proto == TG_UDP && (p->dport == port || p->sport == port);
}

bool tg_find_tunnelled(const struct tg_packet *p, struct tg_view payload, u32 *at)
{
	struct tg_packet inner;
	bool found;

	*at = 0;
	if (is_udp_on(p, VXLAN_PORT))
		found = find_in_vxlan(payload, at);
	else if (is_udp_on(p, GENEVE_PORT))
		found = find_in_geneve(payload, at);
	else if (p->proto == GRE)
		found = find_in_gre(payload, at);
	else
		found = p->proto == IP_IN_IP || p->proto == IPV6_IN_IP;
	/* Anything that does not decode stays the outer packet's payload. */
	return found && tg_decode(&inner, (struct tg_view){ payload.data + *at, payload.len - *at },
				  payload.len - *at);
}
