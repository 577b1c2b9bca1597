/*
 * A script: the conversations that the player plays. The file holds a header, the payloads, the
 * steps and the conversations, in that order and little-endian. synthetic/script.py writes it too.
 */
#pragma once

#include <stdint.h>

#define SCRIPT_MAGIC "TGSCRPT1"
/* The client's ports, from FIRST_PORT up. See tuple.h. */
#define FIRST_PORT 32768
#define PORTS 32768

struct script_header {
	char magic[8];
	uint64_t notes; /* offset of a string that the client prints with its results */
	uint64_t steps_at;
	uint32_t steps;
	uint32_t conversations;
};

/* One write to a TCP socket, or one datagram. A side waits for all earlier steps before it sends.
 */
struct step {
	uint64_t offset;
	uint32_t length;
	uint8_t from_server;
	uint8_t zeros; /* the payload is zero bytes, and `offset` is unused */
	uint8_t more;  /* the next step may share a segment with this one */
	uint8_t hold;  /* with --hold, the client waits before this step until all are open */
};

struct conversation {
	uint64_t name; /* offset of a string: its label, and with TLS the server name */
	uint32_t first_step;
	uint32_t steps;
	uint16_t port;	   /* the server's */
	uint16_t tls;	   /* the protocol version, such as 0x0304, or 0 for none */
	uint32_t protocol; /* IPPROTO_TCP or IPPROTO_UDP */
};
