/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What --bench and --sample share. */
#pragma once

#include "cli.h"

#define TG_SEGMENT 1448
#define TG_GSO_PAYLOAD (45 * TG_SEGMENT)
#define TG_SAMPLE (32 * TG_GSO_PAYLOAD)

/* TCP from the testbed's client to iperf3's port, fed straight to the engine. */
struct tg_connection {
	const struct tg_image *image;
	struct tg_worker *worker;
	struct tg_counters *counters;
	u8 *buffer;
	u32 sent, serial, segment_size;
};

/* connection.c */
struct tg_connection tg_connection_open(struct tg_detector *detector);
void tg_connection_close(struct tg_connection *c);
/* Whether no rule matches @data on a new connection. */
bool tg_is_harmless(struct tg_connection *c, const u8 *data, u32 len);
/* Gbit for each second of CPU, with the sample sent in packets of @size. Resets the counters. */
double tg_speed(struct tg_connection *c, const u8 *sample, u32 size, double seconds);

/* samples.c */
extern const char *const tg_sample_names[]; /* ends in NULL */
/* TG_SAMPLE bytes that match no rule, for free(). */
u8 *tg_make_sample(struct tg_connection *c, const char *name);
