#include "meter.h"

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

static double quantile(const struct histogram *histogram, double share)
{
	unsigned bucket = 0, shift;
	uint64_t middle;

	for (uint64_t seen = histogram->buckets[0]; seen < share * histogram->count;)
		seen += histogram->buckets[++bucket];
	shift = MAX(bucket / SUB_BUCKETS, 1) - 1;
	middle = (2ull * (bucket - shift * SUB_BUCKETS) + 1) << shift >> 1;
	return MIN(MAX(middle, histogram->min), histogram->max);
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
