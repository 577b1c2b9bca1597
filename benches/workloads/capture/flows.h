/* Sorts packets into flows. Payloads go to a temporary file, and only their places stay in memory.
 */
#pragma once

#include <stdio.h>

#include "decode.h"

#define MOST_FLOWS 2000000
#define MOST_PIECES 16000000

/* One packet's payload. */
struct piece {
	int64_t position; /* in its side's TCP stream */
	uint64_t spooled; /* where its captured bytes are in the temporary file */
	uint32_t captured, length;
	uint32_t next; /* the flow's next piece; indexes rise with time, and 0 is none */
	uint32_t side;
};

struct stream {
	bool seen, opened; /* any segment; its SYN */
	uint32_t origin;   /* the sequence number of position 0 */
	int64_t position;  /* of the latest segment */
};

/* Side 0 sent the first packet. */
struct flow {
	struct end ends[2];
	uint8_t version, protocol;
	uint8_t server; /* a side */
	bool has_payload;
	uint32_t first, last; /* pieces */
	uint32_t chain;	      /* the next flow in its hash bucket, plus one */
	uint64_t number;      /* of its first packet */
	int64_t second;	      /* of its latest */
	struct stream streams[2];
};

struct flows {
	struct flow *flows;
	struct piece *pieces;
	uint32_t *buckets;
	uint32_t count, piece_count;
	FILE *spool;
	uint64_t spooled;
};

void flows_open(struct flows *flows, FILE *spool);
/* False if that would pass one of the limits above. */
bool flows_add(struct flows *flows, const struct packet *packet);
