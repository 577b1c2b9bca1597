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
void tg_detector_open(struct tg_detector *detector, const struct tg_ruleset *set, size_t memory);
void tg_detector_close(struct tg_detector *detector);
struct tg_worker *tg_detector_worker(struct tg_detector *detector);
void tg_detector_retire(struct tg_worker *worker);
const struct tg_source *tg_source_of(const struct tg_worker *worker, const struct tg_rule *rule);

/* check.c. @flows ends in NULL. */
int tg_check(const struct tg_ruleset *set, bool json, char *const *flows);
/* replay.c */
int tg_replay(struct tg_detector *detector, const char *path, u32 segment_size);
/* queue.c */
int tg_run_inline(struct tg_detector *detector, u32 first_queue, u32 queues,
		  const char *socket_path);
/* bench.c */
int tg_bench(struct tg_detector *detector, const char *only);
int tg_write_sample(struct tg_detector *detector, const char *name);
