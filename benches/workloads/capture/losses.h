/* What the script leaves out of the capture or changes in it. Each is counted, and reported. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum loss {
	NOT_IP,
	NOT_TCP_OR_UDP,
	MALFORMED,
	LONE_FRAGMENTS,
	NO_PAYLOAD,
	PROOF_PORT,
	RARE_PORT,
	AFTER_LONG_GAP,
	ZERO_FILLED,
	WAS_IPV6,
	LOSSES,
};

extern uint64_t losses[LOSSES];

/* Prints those that occurred, each after a semicolon. */
void print_losses(FILE *to);
