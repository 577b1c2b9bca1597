#include "decode.h"

#include <netinet/in.h>
#include <pcap/dlt.h>
#include <string.h>
#include <sys/param.h>

#include "fragments.h"
#include "losses.h"

enum {
	IPV4 = 0x0800,
	ETHERNET = 0x6558,
	VLAN = 0x8100,
	IPV6 = 0x86dd,
	MPLS = 0x8847,
	PPPOE = 0x8864,
	QINQ = 0x88a8,
	ERSPAN_2 = 0x88be,
	OLD_QINQ = 0x9100,
	/* What follows a header is an EtherType, or one of these. */
	ANY_IP = 0x10000,
	INVALID,
	NOTHING, /* a fragment that completes no datagram, or a protocol that is left out */
	OVER_IP = 0x20000, /* plus its number */
};

#define MOST_HEADERS 32

static uint32_t be16(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static uint32_t be32(const uint8_t *bytes)
{
	return be16(bytes) << 16 | be16(bytes + 2);
}

/* Takes a header off the front. NULL if the capture does not hold all of it. */
static const uint8_t *take(struct span *span, uint32_t size)
{
	const uint8_t *header = span->data;

	if (size > span->captured)
		return NULL;
	*span = (struct span){ header + size, span->captured - size, span->length - size };
	return header;
}

static void set_length(struct span *span, uint32_t length)
{
	span->length = length;
	span->captured = MIN(span->captured, length);
}

/* For a header of `size` bytes with an EtherType at `place`. */
static uint32_t typed(struct span *span, uint32_t size, uint32_t place)
{
	const uint8_t *header = take(span, size);

	return header ? be16(header + place) : INVALID;
}

static void set_addresses(struct packet *packet, int version, const uint8_t *pair)
{
	size_t size = version == 4 ? 4 : 16;

	packet->version = version;
	packet->source = packet->destination = (struct end){ 0 };
	memcpy(packet->source.address, pair, size);
	memcpy(packet->destination.address, pair + size, size);
}

static uint32_t ipv4(struct span *span, struct packet *packet)
{
	const uint8_t *header = take(span, 20);
	uint32_t size, total, fragment;

	if (!header || header[0] >> 4 != 4 || (size = 4 * (header[0] & 15)) < 20 ||
	    !take(span, size - 20))
		return INVALID;
	/* A capture on a host with segmentation offload may leave the length at zero. */
	if ((total = be16(header + 2))) {
		if (total < size)
			return INVALID;
		set_length(span, total - size);
	}
	set_addresses(packet, 4, header + 12);
	fragment = be16(header + 6);
	if (fragment & 0x3fff && !defragment(packet, header[9] << 16 | be16(header + 4),
					     8 * (fragment & 0x1fff), fragment & 0x2000, span))
		return NOTHING;
	return OVER_IP + header[9];
}

static uint32_t ipv6(struct span *span, struct packet *packet)
{
	const uint8_t *header = take(span, 40);

	if (!header || header[0] >> 4 != 6)
		return INVALID;
	if (be16(header + 4))
		set_length(span, be16(header + 4));
	set_addresses(packet, 6, header + 8);
	return OVER_IP + header[6];
}

static uint32_t gre(struct span *span)
{
	const uint8_t *header = take(span, 4);

	/* A checksum, a key and a sequence number are each optional. */
	if (!header || !take(span, 4 * __builtin_popcount(header[0] & 0xb0)))
		return INVALID;
	if (be16(header + 2) != ERSPAN_2)
		return be16(header + 2);
	/* Type I has the same number, but neither a sequence number nor a header. */
	return take(span, header[0] & 0x10 ? 8 : 0) ? ETHERNET : INVALID;
}

/* Takes one header off, and returns what follows it. */
static uint32_t unwrap(uint32_t type, struct span *span, struct packet *packet)
{
	const uint8_t *header;

	switch (type) {
	case ETHERNET:
		return typed(span, 14, 12);
	case VLAN:
	case QINQ:
	case OLD_QINQ:
		return typed(span, 4, 2);
	case MPLS:
		return !(header = take(span, 4)) ? INVALID : header[2] & 1 ? ANY_IP : MPLS;
	case PPPOE:
		type = typed(span, 8, 6);
		return type == 0x21 ? IPV4 : type == 0x57 ? IPV6 : 0;
	case ANY_IP:
		type = span->captured ? span->data[0] >> 4 : 0;
		return type == 4 ? IPV4 : type == 6 ? IPV6 : 0;
	case IPV4:
	case OVER_IP + IPPROTO_IPIP:
		return ipv4(span, packet);
	case IPV6:
	case OVER_IP + IPPROTO_IPV6:
		return ipv6(span, packet);
	case OVER_IP + IPPROTO_GRE:
		return gre(span);
	case OVER_IP + IPPROTO_HOPOPTS:
	case OVER_IP + IPPROTO_ROUTING:
	case OVER_IP + IPPROTO_DSTOPTS:
		header = take(span, 8);
		return header && take(span, 8 * header[1]) ? OVER_IP + header[0] : INVALID;
	case OVER_IP + IPPROTO_FRAGMENT:
		if (!(header = take(span, 8)))
			return INVALID;
		type = OVER_IP + header[0];
		return defragment(packet, be32(header + 4), be16(header + 2) & ~7, header[3] & 1,
				  span)
			       ? type
			       : NOTHING;
	default:
		losses[type >= OVER_IP ? NOT_TCP_OR_UDP : NOT_IP]++;
		return NOTHING;
	}
}

static bool transport(uint8_t protocol, struct span span, struct packet *packet)
{
	const uint8_t *header = take(&span, protocol == IPPROTO_TCP ? 20 : 8);

	if (!header)
		return false;
	if (protocol == IPPROTO_TCP) {
		uint32_t size = 4 * (header[12] >> 4);

		if (size < 20 || size - 20 > span.length)
			return false;
		/* A short snapshot length may cut the options off. */
		if (!take(&span, size - 20))
			span = (struct span){ span.data, 0, span.length - (size - 20) };
		packet->sequence = be32(header + 4);
		packet->tcp_flags = header[13];
	} else {
		if (be16(header + 4) < 8 || be16(header + 4) - 8 > MIN(span.length, 65507))
			return false;
		set_length(&span, be16(header + 4) - 8);
	}
	packet->protocol = protocol;
	packet->source.port = be16(header);
	packet->destination.port = be16(header + 2);
	packet->payload = span;
	return packet->source.port && packet->destination.port && span.length <= 1 << 20;
}

/* What follows the link header, or 0 for an unknown link type. */
static uint32_t unwrap_link(int link_type, struct span *span)
{
	switch (link_type) {
	case DLT_EN10MB:
		return ETHERNET;
	case DLT_RAW:
	case DLT_IPV4:
	case DLT_IPV6:
		return ANY_IP;
	case DLT_NULL:
	case DLT_LOOP:
		return take(span, 4) ? ANY_IP : INVALID;
	case DLT_LINUX_SLL:
		return typed(span, 16, 14);
	case DLT_LINUX_SLL2:
		return typed(span, 20, 0);
	default:
		return 0;
	}
}

bool decodes_link_type(int link_type)
{
	return unwrap_link(link_type, &(struct span){ 0 });
}

bool decode(int link_type, struct span frame, struct packet *packet)
{
	uint32_t type = unwrap_link(link_type, &frame);

	for (int headers = 0; headers < MOST_HEADERS && type != INVALID; headers++) {
		if (type == NOTHING)
			return false;
		if (type == OVER_IP + IPPROTO_TCP || type == OVER_IP + IPPROTO_UDP) {
			if (transport(type - OVER_IP, frame, packet))
				return true;
			break;
		}
		type = unwrap(type, &frame, packet);
	}
	losses[MALFORMED]++;
	return false;
}
