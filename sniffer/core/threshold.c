// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The threshold and detection_filter keywords: matches counted for each rule and host. */
#include "stages.h"

#define SETS 8192
#define WAYS 8

struct tally_key {
	struct tg_value who[2];
	u64 rule;
};

struct tg_tally {
	struct tally_key key;
	u64 until;
	u64 count;
};

size_t tg_tallies_size(void)
{
	return SETS * WAYS * sizeof(struct tg_tally);
}

static struct tally_key key_of(const struct tg_job *job, const struct tg_rule *rule)
{
	struct tally_key key = { .rule = rule->source + 1ULL };
	const struct tg_packet *p = &job->packet;
	bool swap = tg_below(p->dst, p->src);

	if (rule->track == TG_BY_SRC || rule->track == TG_BY_PAIR)
		key.who[swap && rule->track == TG_BY_PAIR] = p->src;
	if (rule->track == TG_BY_DST || rule->track == TG_BY_PAIR)
		key.who[!swap && rule->track == TG_BY_PAIR] = p->dst;
	if (rule->track == TG_BY_FLOW && job->flow)
		key.who[0].low = job->flow->id;
	return key;
}

static struct tg_tally *find(struct tg_worker *worker, const struct tally_key *key)
{
	u32 set = tg_hash(worker->engine->seed, key, sizeof(*key)) % SETS;
	struct tg_tally *ways = worker->engine->thresholds.tallies + set * WAYS, *spare = NULL;

	for (int i = 0; i < WAYS; i++) {
		if (!memcmp(&ways[i].key, key, sizeof(*key)))
			return &ways[i];
		if (!ways[i].key.rule || ways[i].until < worker->now)
			spare = &ways[i];
	}
	if (spare)
		*spare = (struct tg_tally){ .key = *key };
	return spare;
}

static enum tg_tallied count_match(struct tg_tally *tally, const struct tg_rule *rule, u64 now)
{
	if (!tally->until || now > tally->until) {
		tally->until = now + rule->seconds * TG_SECOND;
		tally->count = 0;
	}
	tally->count++;
	switch (rule->threshold) {
	case TG_LIMIT:
		return tally->count <= rule->count ? TG_ACT : TG_ACT_SILENTLY;
	case TG_EVERY:
		if (tally->count < rule->count)
			return TG_HOLD_BACK;
		tally->count = 0;
		return TG_ACT;
	case TG_BOTH:
		if (tally->count < rule->count)
			return TG_HOLD_BACK;
		return tally->count == rule->count ? TG_ACT : TG_ACT_SILENTLY;
	default:
		return tally->count > rule->count ? TG_ACT : TG_HOLD_BACK;
	}
}

enum tg_tallied tg_threshold(struct tg_worker *worker, const struct tg_rule *rule)
{
	struct tally_key key = key_of(&worker->job, rule);
	/* A limit only quietens alerts, so it can do without its tally. */
	enum tg_tallied result = rule->threshold == TG_LIMIT ? TG_ACT : TG_NO_ROOM;
	struct tg_tally *tally;

	tg_lock(&worker->engine->thresholds.lock);
	tally = find(worker, &key);
	if (tally)
		result = count_match(tally, rule, worker->now);
	tg_unlock(&worker->engine->thresholds.lock);
	return result;
}
