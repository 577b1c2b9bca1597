#include "flows.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

#include "../player/fatal.h"

#define BUCKETS (1 << 21)
#define UDP_IDLE 60 /* seconds after which the same ports begin a new conversation */

/* The tables take memory only as they fill. */
void flows_open(struct flows *flows, FILE *spool)
{
	*flows = (struct flows){
		.flows = allocate(MOST_FLOWS, sizeof(struct flow)),
		.pieces = allocate(MOST_PIECES + 1, sizeof(struct piece)),
		.buckets = allocate(BUCKETS, sizeof(uint32_t)),
		.spool = spool,
	};
}

static uint32_t hash(const struct end *end)
{
	uint64_t words[2], mixed = end->port;

	memcpy(words, end->address, sizeof(words));
	for (int i = 0; i < 2; i++) {
		mixed = (mixed ^ words[i] ^ words[i] >> 32) * 0x9e3779b97f4a7c15;
		mixed ^= mixed >> 29;
	}
	return mixed >> 32;
}

/* The side that sent the packet, or -1 if it is not of this flow. */
static int side_of(const struct flow *flow, const struct packet *packet)
{
	if (flow->protocol == packet->protocol && flow->version == packet->version)
		for (int side = 0; side < 2; side++)
			if (!memcmp(&flow->ends[side], &packet->source, sizeof(struct end)) &&
			    !memcmp(&flow->ends[!side], &packet->destination, sizeof(struct end)))
				return side;
	return -1;
}

static bool reuses_ports(const struct flow *flow, const struct packet *packet, int side)
{
	const struct stream *stream = &flow->streams[side];

	if (packet->protocol == IPPROTO_UDP)
		return packet->second - flow->second > UDP_IDLE;
	return packet->tcp_flags & TH_SYN && stream->seen &&
	       stream->origin != packet->sequence + 1 && flow->has_payload;
}

/* Whether a flow's first packet came from its server. Without a handshake, the ports have to tell.
 */
static bool from_server(const struct packet *packet)
{
	uint16_t source = packet->source.port, destination = packet->destination.port;

	if (packet->tcp_flags & TH_SYN)
		return packet->tcp_flags & TH_ACK;
	if (packet->protocol == IPPROTO_TCP)
		return source < destination;
	return source < IPPORT_RESERVED && destination >= IPPORT_RESERVED;
}

static struct flow *flow_of(struct flows *flows, const struct packet *packet, int *side)
{
	uint32_t *bucket =
		&flows->buckets[(hash(&packet->source) + hash(&packet->destination)) % BUCKETS];
	struct flow *flow;

	for (uint32_t *link = bucket; *link; link = &flow->chain) {
		flow = &flows->flows[*link - 1];
		if ((*side = side_of(flow, packet)) < 0)
			continue;
		if (!reuses_ports(flow, packet, *side))
			return flow;
		*link = flow->chain;
		break;
	}
	if (flows->count == MOST_FLOWS)
		return NULL;
	flow = &flows->flows[flows->count++];
	*flow = (struct flow){
		.ends = { packet->source, packet->destination },
		.version = packet->version,
		.protocol = packet->protocol,
		.server = !from_server(packet),
		.chain = *bucket,
		.number = packet->number,
	};
	*bucket = flows->count;
	*side = 0;
	return flow;
}

/* Where the segment's payload belongs, counting on through the wrapping of sequence numbers. */
static int64_t locate(struct flow *flow, const struct packet *packet, int side)
{
	struct stream *stream = &flow->streams[side];
	bool syn = packet->tcp_flags & TH_SYN;
	uint32_t sequence = packet->sequence + syn;

	if (!stream->seen || (syn && !flow->has_payload))
		*stream = (struct stream){ .seen = true, .origin = sequence };
	if (syn && !flow->streams[!side].opened)
		flow->server = from_server(packet) ? side : !side;
	stream->opened |= syn;
	stream->position += (int32_t)(sequence - stream->origin - (uint32_t)stream->position);
	return stream->position;
}

bool flows_add(struct flows *flows, const struct packet *packet)
{
	const struct span *payload = &packet->payload;
	bool tcp = packet->protocol == IPPROTO_TCP;
	struct flow *flow;
	int64_t position;
	int side;

	/* A reset's payload is not part of the stream, and its sequence number may be anything. */
	if (tcp && packet->tcp_flags & TH_RST)
		return true;
	if (!(flow = flow_of(flows, packet, &side)))
		return false;
	flow->second = packet->second;
	if (tcp && !payload->length && !(packet->tcp_flags & TH_SYN))
		return true;
	position = tcp ? locate(flow, packet, side) : 0;
	if (tcp && !payload->length)
		return true;
	if (flows->piece_count == MOST_PIECES)
		return false;

	flows->pieces[++flows->piece_count] = (struct piece){
		.position = position,
		.spooled = flows->spooled,
		.captured = payload->captured,
		.length = payload->length,
		.side = side,
	};
	*(flow->last ? &flows->pieces[flow->last].next : &flow->first) = flows->piece_count;
	flow->last = flows->piece_count;
	flow->has_payload |= payload->length != 0;
	if (fwrite(payload->data, 1, payload->captured, flows->spool) != payload->captured)
		err(1, "cannot write a temporary file");
	flows->spooled += payload->captured;
	return true;
}
