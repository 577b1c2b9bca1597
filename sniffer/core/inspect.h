/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Tries the rules on a packet. A GSO packet is judged segment by segment, each in the window that
 * Suricata would give it, so offloads change no verdict of a payload rule. Speed comes from one
 * scan for literals over the whole packet: segments without any skip nearly all rules.
 */
#pragma once

#include "action.h"
#include "payload.h"
#include "search.h"
#include "select.h"

/* One thread's state for this stage. */
struct tg_inspector {
	struct tg_scan scan; /* first, so that its callback can find the rest */
	struct tg_hooks hooks;
	struct tg_selector selector;
	struct tg_matcher matcher;
	struct tg_actions actions;
	const struct tg_application_stage *application; /* or NULL */
	void *application_state;

	/* For the scan in progress: */
	const struct tg_job *job;
	bool collecting; /* all candidates, and not just the first literal */
	bool found;
	u32 found_at;
	u64 *marked; /* a bit for each rule to try */
	u32 *candidates;
};

/* The caller has filled in the hooks, the application stage and what the actions share. */
bool tg_inspector_init(struct tg_inspector *inspector, const struct tg_image *image, u64 seed);
void tg_inspector_free(struct tg_inspector *inspector);
/* Sets the job's verdict. */
void tg_inspect(struct tg_inspector *inspector, struct tg_job *job);
/* For the application stage: whether a rule's payload keywords match any segment of the packet. */
enum tg_answer tg_payload_matches(struct tg_inspector *inspector, const struct tg_job *job,
				  const struct tg_rule *rule);
