// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Chooses what the prefilters look for in each rule. */
#include "ruleset.h"

#include <string.h>

struct tg_span tg_literal_of(const struct tg_step *content)
{
	return (struct tg_span){ content->text.first,
				 min_t(u32, content->text.count, TG_MAX_LITERAL) };
}

u32 tg_leading_zeros(const u8 *text, u32 len)
{
	u32 count = 0;

	while (count < len && !text[count])
		count++;
	return count;
}

static bool is_searchable(const struct tg_ruleset *set, struct tg_span text)
{
	u32 zeros = tg_leading_zeros(set->bytes.items + text.first, text.count);

	return text.count >= TG_GRAM && (set->target != TG_SNIFFER || text.count - zeros >= 3);
}

/* Varied bytes make a rare literal, and runs of one byte a common one. */
static u32 rarity(const u8 *text, u32 len)
{
	u32 score = 0;

	for (u32 i = 0; i < len; i++)
		score += memchr(text, text[i], i) ? 1 : 4;
	return score;
}

const struct tg_step *tg_best_content(const struct tg_ruleset *set, struct tg_span steps,
				      u32 *best_score)
{
	const struct tg_step *best = NULL;

	*best_score = 0;

	for (u32 i = 0; i < steps.count; i++) {
		const struct tg_step *step = &set->steps.items[steps.first + i];
		struct tg_span text;
		u32 score;

		if (step->kind == TG_BASE64)
			break;
		if (step->kind != TG_CONTENT || step->flags & TG_NEGATED)
			continue;
		text = tg_literal_of(step);
		if (!is_searchable(set, text))
			continue;
		score = step->flags & TG_FAST ? ~0u
					      : rarity(set->bytes.items + text.first, text.count);
		if (score > *best_score) {
			best = step;
			*best_score = score;
		}
	}
	return best;
}
