// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Which valid rules a shell cannot enforce in full. A rule is enforced whole or not at all. */
#include "parser.h"

#include <stdlib.h>

static bool has_regex(const struct tg_ruleset *set, const struct tg_rule *rule)
{
	for (u32 i = 0; i < rule->steps.count; i++)
		if (set->steps.items[rule->steps.first + i].kind == TG_REGEX)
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
		return "flowbits or tests of header fields";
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

/* A rule that tests a flowbit is only as good as the rules that change it. */
static bool decline_dependants(struct tg_ruleset *set, u32 *changed_by)
{
	bool declined = false;

	tg_each(source, set->sources)
		for (u32 i = 0; source->reason && i < source->rule.effects.count; i++) {
			u32 *sid =
				&changed_by[set->effects.items[source->rule.effects.first + i].bit];

			*sid = *sid ?: source->sid;
		}
	tg_each(source, set->sources)
		for (u32 i = 0; !source->reason && i < source->rule.checks.count; i++) {
			const struct tg_check *check =
				&set->checks.items[source->rule.checks.first + i];

			if (check->field != TG_FLOWBIT || !changed_by[check->b])
				continue;
			tg_decline(source,
				   "tests a flowbit that sid %u changes, which is not enforced",
				   changed_by[check->b]);
			declined = true;
		}
	return declined;
}

void tg_decline_for_shell(struct tg_ruleset *set)
{
	u32 *changed_by = tg_must(calloc(set->flowbits.count + 1, sizeof(u32)));

	tg_each(source, set->sources) {
		const char *lacking =
			set->shell == TG_EBPF ? beyond_ebpf(set, &source->rule) : NULL;

		if (set->shell != TG_SNIFFER && has_regex(set, &source->rule))
			tg_decline(source, "pcre does not run in the kernel");
		if (lacking)
			tg_decline(source, "ebpf does not support %s", lacking);
	}
	while (decline_dependants(set, changed_by))
		;
	free(changed_by);
}
