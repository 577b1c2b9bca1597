// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Which valid rules a target cannot enforce in full. A rule is enforced whole or not at all. */
#include "parser.h"

#include <stdlib.h>

static bool has_step(const struct tg_ruleset *set, const struct tg_rule *rule,
		     enum tg_step_kind kind)
{
	for (u32 i = 0; i < rule->steps.count; i++)
		if (set->steps.items[rule->steps.first + i].kind == kind)
			return true;
	return false;
}

/* The eBPF program acts on a header and one literal, and keeps no window to run steps over. */
static const char *beyond_ebpf(const struct tg_ruleset *set, const struct tg_rule *rule)
{
	const struct tg_step *step;

	if (rule->action == TG_PASS)
		return "pass rules";
	if (rule->checks.count || rule->effects.count)
		return "variables or tests of header fields";
	if (rule->threshold)
		return "thresholds";
	if (rule->refuses & TG_NOT_REASSEMBLED)
		return "reassembly of fragments";
	if (!rule->steps.count)
		return NULL;
	step = &set->steps.items[rule->steps.first];
	if (rule->steps.count > 1 || step->kind != TG_CONTENT)
		return "payload tests other than a single content";
	if (step->flags & ~(TG_NOCASE | TG_FAST | TG_FINAL) || step->operand[TG_OFFSET])
		return "negated or positioned contents";
	if (step->text.count < TG_GRAM || step->text.count > TG_MAX_LITERAL)
		return "contents under 4 or over 64 bytes";
	if (rule->flags & (TG_ON_PACKET | TG_ONLY_STREAM))
		return "rules for packets alone or streams alone";
	return NULL;
}

/* For each variable, the sid of an unenforced rule that changes it, or 0. */
typedef u32 changers[TG_VARIABLE_KINDS][TG_MAX_VARIABLES];

/* Declines each rule that tests a variable which an unenforced rule changes. */
static bool decline_dependants(struct tg_ruleset *set, changers *changed_by)
{
	static const char *const kinds[] = { "a flowbit", "a flowint", "an xbit" };
	bool declined = false;

	tg_each(source, set->sources)
		for (u32 i = 0; source->reason && i < source->rule.effects.count; i++) {
			const struct tg_effect *effect =
				&set->effects.items[source->rule.effects.first + i];
			u32 *sid = &(*changed_by)[effect->kind][effect->variable];

			*sid = *sid ?: source->rule.sid;
		}
	tg_each(source, set->sources)
		for (u32 i = 0; !source->reason && i < source->rule.checks.count; i++) {
			const struct tg_check *check =
				&set->checks.items[source->rule.checks.first + i];
			enum tg_variable_kind kind = tg_tested_kind(check);

			if (kind == TG_VARIABLE_KINDS || !(*changed_by)[kind][check->b])
				continue;
			tg_decline(source, "tests %s that sid %u changes, which is not enforced",
				   kinds[kind], (*changed_by)[kind][check->b]);
			declined = true;
		}
	return declined;
}

static void decline_for_kernel(const struct tg_ruleset *set, struct tg_source *source)
{
	const struct tg_rule *rule = &source->rule;
	const char *lacking;

	if (rule->application)
		tg_decline(source, "application parsers do not run in the kernel");
	if (has_step(set, rule, TG_REGEX))
		tg_decline(source, "pcre does not run in the kernel");
	if (has_step(set, rule, TG_BASE64))
		tg_decline(source, "base64_decode does not run in the kernel");
	if (set->target == TG_EBPF && (lacking = beyond_ebpf(set, rule)))
		tg_decline(source, "ebpf does not support %s", lacking);
}

void tg_decline_for_target(struct tg_ruleset *set)
{
	changers *changed_by = tg_must(calloc(1, sizeof(*changed_by)));

	tg_each(source, set->sources)
		if (set->target != TG_SNIFFER && !source->reason)
			decline_for_kernel(set, source);
	while (decline_dependants(set, changed_by))
		;
	free(changed_by);
}
