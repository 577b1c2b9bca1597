/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the program around the engine supplies. The kernel module leaves all but the context out. */
#pragma once

#include "image.h"
#include "memory.h"
#include "verdict.h"

struct tg_inspector;
struct tg_job;
struct tg_scan;

/* The stage that parses application protocols. */
struct tg_application_stage {
	void *(*open)(struct tg_inspector *inspector);
	void (*close)(void *stage);
	/* Runs before any rule, and may set the flow's protocol. */
	void (*identify)(void *stage, struct tg_job *job);
	/* Runs after the payload rules, and records the matches of the rules that have buffers. */
	void (*inspect)(void *stage, struct tg_job *job);
	/* Frees what the stage has kept for a flow. */
	void (*release)(struct tg_memory *memory, void *state);
};

struct tg_hooks {
	void *context;
	/* Searches the payload for its literals, in place of tg_scan_grams(). */
	void (*scan)(void *context, struct tg_scan *scan, const u8 *data, u32 len);
	enum tg_answer (*regex)(void *context, u32 id, const u8 *data, u32 len, u32 from,
				struct tg_span *match);
	/* Decodes as much base64 as there is, into a buffer of its own. */
	struct tg_view (*base64)(void *context, const u8 *data, u32 len);
	void (*alert)(void *context, const struct tg_packet *packet, const struct tg_rule *rule);
};
