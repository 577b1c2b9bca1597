/* Reassembles IP datagrams. */
#pragma once

#include "decode.h"

/* Whether this fragment completes its datagram. If so, `span` becomes the whole of it. */
bool defragment(const struct packet *packet, uint32_t id, uint32_t offset, bool more,
		struct span *span);
/* Counts the datagrams that are still incomplete as lost. */
void abandon_fragments(void);
