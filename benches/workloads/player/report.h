/* Prints the client's results as NAME=VALUE lines, and "note:", "failed:" and "blocked:" lines. */
#pragma once

#include "meter.h"
#include "options.h"
#include "schedule.h"

struct results {
	struct meter meter;	/* until the last conversation ended */
	struct counts window;	/* until the time was up */
	uint64_t elapsed, busy; /* the window's length, and the client's CPU time in it */
	uint64_t started, failed, reset;
	uint64_t concurrent; /* with --hold: the fewest that were open at once and then completed */
	/* Bytes in the slowest and in the fastest whole second. */
	uint64_t slowest, fastest;
	uint32_t whole_seconds;
};

void report(const struct options *options, const struct schedule *schedule,
	    const struct results *results);
