#include "fragments.h"

#include <string.h>

#include "losses.h"

#define DATAGRAMS 64
#define LARGEST 65535
#define LIFETIME 60 /* seconds; after that the ID may belong to another datagram */

struct datagram {
	uint64_t number; /* of its latest packet; 0 for a free slot */
	int64_t second;
	struct end source, destination;
	uint32_t id, length; /* 0 until the last fragment has come */
	uint32_t contiguous; /* bytes from the start that have all come */
	bool present[LARGEST + 1];
	uint8_t data[LARGEST];
};

static struct datagram datagrams[DATAGRAMS];

static struct datagram *find(const struct packet *packet, uint32_t id)
{
	struct datagram *oldest = datagrams;

	for (struct datagram *each = datagrams; each < datagrams + DATAGRAMS; each++) {
		if (each->number && each->id == id && packet->second - each->second < LIFETIME &&
		    !memcmp(&each->source, &packet->source, sizeof(struct end)) &&
		    !memcmp(&each->destination, &packet->destination, sizeof(struct end)))
			return each;
		if (each->number < oldest->number)
			oldest = each;
	}
	losses[LONE_FRAGMENTS] += oldest->number != 0;
	oldest->second = packet->second;
	oldest->source = packet->source;
	oldest->destination = packet->destination;
	oldest->id = id;
	oldest->length = oldest->contiguous = 0;
	memset(oldest->present, 0, sizeof(oldest->present));
	return oldest;
}

bool defragment(const struct packet *packet, uint32_t id, uint32_t offset, bool more,
		struct span *span)
{
	struct datagram *datagram;

	if (span->length > LARGEST - offset) {
		losses[MALFORMED]++;
		return false;
	}
	datagram = find(packet, id);
	datagram->number = packet->number;
	memmove(datagram->data + offset, span->data, span->captured);
	memset(datagram->data + offset + span->captured, 0, span->length - span->captured);
	losses[ZERO_FILLED] += span->length - span->captured;
	memset(datagram->present + offset, true, span->length);
	while (datagram->present[datagram->contiguous])
		datagram->contiguous++;
	if (!more)
		datagram->length = offset + span->length;
	if (!datagram->length || datagram->contiguous < datagram->length)
		return false;
	datagram->number = 0;
	*span = (struct span){ datagram->data, datagram->length, datagram->length };
	return true;
}

void abandon_fragments(void)
{
	for (int i = 0; i < DATAGRAMS; i++)
		losses[LONE_FRAGMENTS] += datagrams[i].number != 0;
}
