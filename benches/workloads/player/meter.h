/* What the client counts and times. All times are nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define SECOND 1000000000ull
#define SUB_BUCKET_BITS 7

/* Buckets are at most 1/128 of their value wide. */
struct histogram {
	uint64_t count, sum, min, max;
	uint64_t buckets[64 << SUB_BUCKET_BITS];
};

struct counts {
	uint64_t bytes; /* payload that is known to have arrived, in both directions */
	uint64_t completed;
	uint64_t transactions; /* messages of the client that got their whole reply */
};

struct meter {
	struct counts counts;
	struct histogram completion; /* from a conversation's scheduled start to its end */
	struct histogram first_byte; /* from that start to the server's first byte */
	struct histogram last_byte;  /* from sending a message to the last byte of its reply */
};

static inline uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static inline uint64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

void histogram_add(struct histogram *histogram, uint64_t value);
/* Prints NAME_min, NAME_mean, NAME_p50, NAME_p99 and NAME_max in seconds, unless it is empty. */
void histogram_print(const struct histogram *histogram, const char *name);
/* Prints a line "histogram MICROSECONDS COUNT" for each bucket in use. */
void histogram_print_buckets(const struct histogram *histogram);
