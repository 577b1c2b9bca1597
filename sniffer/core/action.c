// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "action.h"

static bool precedes(struct tg_match a, struct tg_match b)
{
	return a.action == b.action ? a.rule < b.rule : a.action < b.action;
}

void tg_record_match(struct tg_actions *actions, struct tg_job *job, u32 id, enum tg_answer answer,
		     bool whole_flow)
{
	const struct tg_rule *rule = tg_rule_at(job->image, id);
	struct tg_match match = { id, rule->action, answer == TG_GAVE_UP,
				  whole_flow || rule->flags & TG_WHOLE_FLOW };
	u32 at;

	if (answer == TG_YES && !tg_apply_effects(actions->trackers, job, rule))
		tg_count(job->thread->counters.undecided, 1);
	if (actions->count == TG_MAX_MATCHES)
		tg_act(actions, job);
	for (at = actions->count++; at && precedes(match, actions->matches[at - 1]); at--)
		actions->matches[at] = actions->matches[at - 1];
	actions->matches[at] = match;
}

static void act_on(struct tg_actions *actions, struct tg_job *job, struct tg_match match)
{
	const struct tg_rule *rule = tg_rule_at(job->image, match.rule);
	struct tg_rule_counters *counters = &actions->rule_counters[match.rule];
	enum tg_threshold_result result = TG_ACT;

	if (rule->threshold && !match.undecided)
		result = tg_threshold(actions->trackers, job, rule);
	if (match.undecided || result == TG_NO_ROOM) {
		tg_count(job->thread->counters.undecided, 1);
		/* A drop rule that cannot be decided fails closed. */
		if (rule->action == TG_DROP && job->verdict == TG_ACCEPTED)
			job->verdict = TG_UNINSPECTED;
		return;
	}
	if (result == TG_HOLD_BACK)
		return;
	if (job->flow && match.whole_flow) {
		job->flow->blocked |= rule->action == TG_DROP;
		job->flow->passed |= rule->action == TG_PASS;
	}
	job->segment_passed = rule->action == TG_PASS;
	if (rule->action == TG_DROP) {
		job->verdict = TG_DROPPED;
		tg_count_shared(counters->drops);
	}
	if (result == TG_ACT && !(rule->flags & TG_SILENT)) {
		tg_count(job->thread->counters.alerts, 1);
		tg_count_shared(counters->alerts);
		if (actions->hooks->alert)
			actions->hooks->alert(actions->hooks->context, &job->packet, rule);
	}
}

void tg_act(struct tg_actions *actions, struct tg_job *job)
{
	for (u32 i = 0; i < actions->count && !job->segment_passed; i++)
		act_on(actions, job, actions->matches[i]);
	actions->count = 0;
}
