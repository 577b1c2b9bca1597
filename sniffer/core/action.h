/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Acts on the rules that matched a segment. Matches are collected first and then taken in the
 * rules' order, so that a pass rule comes before a drop rule whichever stage found them.
 */
#pragma once

#include "checks.h"
#include "hooks.h"

#define TG_MAX_MATCHES 512

struct tg_actions {
	const struct tg_hooks *hooks;
	struct tg_trackers *trackers;
	struct tg_rule_counters *rule_counters;
	u32 count;
	struct tg_match {
		u32 rule;
		u8 action;
		bool undecided, whole_flow;
	} matches[TG_MAX_MATCHES];
};

/*
 * Records an @answer other than TG_NO. The rule's variables change at once, for the rules after it.
 * With @whole_flow, its drop or pass holds for the rest of the flow.
 */
void tg_record_match(struct tg_actions *actions, struct tg_job *job, u32 rule,
		     enum tg_answer answer, bool whole_flow);
/* Applies the thresholds and actions of the recorded matches, and counts them. */
void tg_act(struct tg_actions *actions, struct tg_job *job);
