/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The engine of the sniffer and the kernel module: a packet goes in, a verdict comes out. */
#pragma once

#include "counters.h"
#include "hooks.h"

/* The engine copies a stream's neighbouring bytes around a packet, and needs this much room. */
#define TG_MARGIN TG_CHUNK
#define TG_DEFAULT_MEMORY (256u << 20)

struct tg_engine; /* what all threads share */
struct tg_worker; /* one thread's or one CPU's working memory */

/* @application is NULL if no rule needs an application protocol. */
struct tg_engine *tg_engine_new(const struct tg_image *image, size_t memory, u64 seed,
				const struct tg_application_stage *application);
void tg_engine_free(struct tg_engine *engine);
const struct tg_rule_counters *tg_engine_rule_counters(const struct tg_engine *engine);
size_t tg_engine_memory_used(const struct tg_engine *engine);

struct tg_worker *tg_worker_new(struct tg_engine *engine, struct tg_hooks hooks);
void tg_worker_free(struct tg_worker *worker);
void *tg_worker_context(const struct tg_worker *worker);
struct tg_counters *tg_worker_counters(struct tg_worker *worker);

/*
 * Judges one IP packet and counts it. @segment_size is 0 unless the packet stands for several
 * (GSO). The packet and TG_MARGIN bytes on either side of it may be overwritten.
 */
enum tg_verdict tg_judge(struct tg_worker *worker, u8 *data, u32 len, u32 segment_size, u64 now);
/* Counts a packet that the caller had to drop without showing it to the engine. */
void tg_count_unseen(struct tg_worker *worker);
