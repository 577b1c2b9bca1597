#pragma once

#include <stdbool.h>

#include "tuple.h"

struct options {
	struct script script;
	struct in_addr server;
	struct clients clients;
	uint64_t timeout; /* nanoseconds without progress after which a conversation has failed */
	uint64_t descriptors; /* how many this process may open */

	/* For the client alone. */
	uint64_t duration;
	uint32_t connections; /* conversations at a time, unless there is a rate */
	double rate;	      /* conversations to start in each second */
	double load;	/* the same, as a share of the rate that the last run without one reached */
	uint32_t hold;	/* connections to keep open at once */
	bool blockable; /* blocked conversations are a result, however many there are */
	double tolerance; /* the share of failed conversations at which the run has failed */
};

void play(struct options *options);
void serve(const struct options *options);
