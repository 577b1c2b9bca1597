/*
 * Which conversation the client starts next. It goes through the script in order, again and again.
 *
 * A blocked conversation takes the whole timeout to fail. If every pass tried it, its copies would
 * soon fill all connections, and the run would measure the timeout. So one that stalls before it
 * has ever completed is left out until it moves again, and one that fails gets a single retry,
 * which does not count as a connection. If that fails too, it is left out for the rest of the run.
 * The timed run knows from the warm-up which ones failed, and goes straight to the retry.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "script.h"

/* What happened to one conversation's copies in this run. */
struct record {
	uint32_t running, stalled, completed, failed;
	struct sockaddr_in source; /* of the first copy that failed */
	uint8_t cause;		   /* its enum state */
	bool given_up;
};

/* Kept in a file from one run to the next, also if the client is killed. */
struct history {
	uint64_t pass;	  /* goes on counting, so that a run does not reuse the ports of the last */
	double peak_rate; /* conversations a second, in the last run without a set rate */
	bool blocked[];	  /* by conversation: it failed, and has not completed since */
};

struct schedule {
	const struct script *script;
	struct history *history;
	struct record *records;
	uint32_t next;
};

void schedule_open(struct schedule *schedule, const struct script *script, const char *history);
/* A conversation's index, or -1 if none can start now. */
int64_t schedule_next(struct schedule *schedule);
