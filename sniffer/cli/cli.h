/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The commands of tollgate-sniffer. Each returns the exit status. */
#pragma once

#include "../core/engine.h"
#include "../rules/ruleset.h"
#include "fatal.h"

/* The compiled rules with the libraries' state for them. */
struct tg_detector {
	const struct tg_ruleset *set;
	struct tg_image *image;
	struct tg_engine *engine;
	struct hs_database *literals;
};

/* detector.c */
/* @memory is the budget for all that traffic can make the engine keep. */
void tg_detector_open(struct tg_detector *detector, const struct tg_ruleset *set, size_t memory);
void tg_detector_close(struct tg_detector *detector);
/* @alert may be NULL. */
typedef void tg_alert_handler(const struct tg_packet *packet, const struct tg_source *source);
struct tg_worker *tg_detector_worker(struct tg_detector *detector, tg_alert_handler *alert);
void tg_detector_retire(struct tg_worker *worker);
/* Replaces the engine with one that has seen no traffic. */
void tg_detector_reset(struct tg_detector *detector, size_t memory, u64 seed);

/* check.c. @flows ends in NULL. */
int tg_check(const struct tg_ruleset *set, bool json, char *const *flows);
/* replay.c */
int tg_replay(struct tg_detector *detector, const char *path, u32 segment_size);
/* queue.c */
struct tg_inline_options {
	u32 first_queue, queues;
	u32 poll; /* microseconds to keep looking for the next packet before sleeping */
	const char *socket_path;
};

int tg_run_inline(struct tg_detector *detector, const struct tg_inline_options *options);
/* bench.c */
int tg_bench(struct tg_detector *detector, const char *only);
int tg_write_sample(struct tg_detector *detector, const char *name);
