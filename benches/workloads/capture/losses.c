#include "losses.h"

#include <inttypes.h>

uint64_t losses[LOSSES];

static const char *const names[LOSSES] = {
	[NOT_IP] = "frames left out as not IP",
	[NOT_TCP_OR_UDP] = "packets left out as neither TCP nor UDP",
	[MALFORMED] = "packets left out for cut or invalid headers",
	[LONE_FRAGMENTS] = "datagrams left out for missing fragments",
	[NO_PAYLOAD] = "conversations left out for having no payload",
	[PROOF_PORT] = "conversations left out since the proof listens on their port",
	[RARE_PORT] = "conversations left out for being beyond the 1,000 busiest server ports",
	[AFTER_LONG_GAP] = "bytes left out after a gap of over 16 MiB",
	[ZERO_FILLED] = "bytes missing from the capture and played as zeros",
	[WAS_IPV6] = "IPv6 conversations played over IPv4",
};

void print_losses(FILE *to)
{
	for (int i = 0; i < LOSSES; i++)
		if (losses[i])
			fprintf(to, "; %s: %" PRIu64, names[i], losses[i]);
}
