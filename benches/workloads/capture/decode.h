/* Finds the TCP segment or UDP datagram in a captured frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A part of a frame. The capture holds the first `captured` of its `length` bytes. */
struct span {
	const uint8_t *data;
	uint32_t captured, length;
};

struct end {
	uint8_t address[16]; /* an IPv4 address takes the first four */
	uint16_t port;
};

struct packet {
	struct end source, destination;
	uint8_t version, protocol, tcp_flags;
	uint32_t sequence;
	uint64_t number; /* in the capture, from 1 */
	int64_t second;
	struct span payload;
};

bool decodes_link_type(int link_type);
/* False if there is none, or none yet. `packet` comes with its number and second. */
bool decode(int link_type, struct span frame, struct packet *packet);
