#include "meter.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define SUB_BUCKETS (1u << SUB_BUCKET_BITS)

void histogram_add(struct histogram *histogram, uint64_t value)
{
	unsigned shift = 63 - __builtin_clzll(value | SUB_BUCKETS) - SUB_BUCKET_BITS;

	histogram->buckets[shift * SUB_BUCKETS + (value >> shift)]++;
	histogram->min = histogram->count++ ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->sum += value;
}

/* The value that stands for a bucket. */
static double middle(const struct histogram *histogram, unsigned bucket)
{
	unsigned shift = MAX(bucket / SUB_BUCKETS, 1) - 1;
	uint64_t value = (2ull * (bucket - shift * SUB_BUCKETS) + 1) << shift >> 1;

	return MIN(MAX(value, histogram->min), histogram->max);
}

static double quantile(const struct histogram *histogram, double share)
{
	unsigned bucket = 0;

	for (uint64_t seen = histogram->buckets[0]; seen < share * histogram->count;)
		seen += histogram->buckets[++bucket];
	return middle(histogram, bucket);
}

void histogram_print_buckets(const struct histogram *histogram)
{
	for (unsigned i = 0; i < sizeof(histogram->buckets) / sizeof(*histogram->buckets); i++)
		if (histogram->buckets[i])
			printf("histogram %.3f %" PRIu64 "\n", middle(histogram, i) / 1000,
			       histogram->buckets[i]);
}

void histogram_print(const struct histogram *histogram, const char *name)
{
	if (!histogram->count)
		return;
	printf("%s_min=%.9f\n", name, (double)histogram->min / SECOND);
	printf("%s_mean=%.9f\n", name, (double)histogram->sum / histogram->count / SECOND);
	printf("%s_p50=%.9f\n", name, quantile(histogram, 0.5) / SECOND);
	printf("%s_p99=%.9f\n", name, quantile(histogram, 0.99) / SECOND);
	printf("%s_max=%.9f\n", name, (double)histogram->max / SECOND);
}
