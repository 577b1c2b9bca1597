// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* --bench times the engine alone on one core, and --sample writes one of its payloads out. */
#include "bench.h"

#define SECONDS 0.3

static void measure(struct tg_connection *c, const char *name)
{
	static const u32 sizes[] = { TG_GSO_PAYLOAD, TG_SEGMENT, 64 };
	const struct tg_counters *counters = c->counters;
	u8 *sample = tg_make_sample(c, name);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		double speed = tg_speed(c, sample, sizes[i], SECONDS);

		printf("{\"payload\":\"%s\",\"packet_size\":%u,\"gbit_per_second\":%.2f,"
		       "\"alerts\":%llu,\"dropped\":%llu}\n",
		       name, sizes[i], speed, counters->alerts,
		       counters->dropped + counters->uninspected);
	}
	free(sample);
}

int tg_bench(struct tg_detector *detector, const char *only)
{
	struct tg_connection c = tg_connection_open(detector);

	if (only)
		measure(&c, only);
	for (const char *const *name = tg_sample_names; !only && *name; name++)
		measure(&c, *name);
	tg_connection_close(&c);
	return 0;
}

int tg_write_sample(struct tg_detector *detector, const char *name)
{
	struct tg_connection c = tg_connection_open(detector);
	u8 *sample = tg_make_sample(&c, name);

	fwrite(sample, TG_SAMPLE, 1, stdout);
	free(sample);
	tg_connection_close(&c);
	return 0;
}
