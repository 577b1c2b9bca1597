// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Chooses what the prefilters look for in each rule. */
#include "ruleset.h"

#include <string.h>

struct tg_span tg_literal_of(const struct tg_ruleset *set, const struct tg_step *content)
{
	struct tg_span text = content->text;

	/* Hyperscan's literal compiler takes a leading zero byte for an empty string. */
	while (set->shell == TG_SNIFFER && text.count && !set->bytes.items[text.first]) {
		text.first++;
		text.count--;
	}
	text.count = min_t(u32, text.count, TG_MAX_LITERAL);
	return text;
}

/* Varied bytes make a rare literal, and runs of one byte a common one. */
static u32 rarity(const u8 *text, u32 len)
{
	u32 score = 0;

	for (u32 i = 0; i < len; i++)
		score += memchr(text, text[i], i) ? 1 : 4;
	return score;
}

const struct tg_step *tg_best_content(const struct tg_ruleset *set, const struct tg_rule *rule)
{
	const struct tg_step *best = NULL;
	u32 best_score = 0;

	for (u32 i = 0; i < rule->steps.count; i++) {
		const struct tg_step *step = &set->steps.items[rule->steps.first + i];
		struct tg_span text;
		u32 score;

		if (step->kind != TG_CONTENT || step->flags & TG_NEGATED)
			continue;
		text = tg_literal_of(set, step);
		if (text.count < TG_GRAM)
			continue;
		score = step->flags & TG_FAST ? ~0u
					      : rarity(set->bytes.items + text.first, text.count);
		if (score > best_score) {
			best = step;
			best_score = score;
		}
	}
	return best;
}
