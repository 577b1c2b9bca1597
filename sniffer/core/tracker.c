// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "tracker.h"

#define SETS 8192
#define WAYS 8
#define XBIT (1ULL << 32)

struct key {
	struct tg_value who[2];
	u64 owner; /* a rule's number plus 1, or XBIT with an xbit's number. 0 in a free entry */
};

struct tg_tracker {
	struct key key;
	u64 until;
	u64 count;
};

bool tg_trackers_init(struct tg_trackers *table, const struct tg_image *image, u64 seed)
{
	tg_lock_init(&table->lock);
	table->seed = seed;
	if (!image->has_trackers)
		return true;
	table->entries = tg_table_alloc(SETS * WAYS * sizeof(*table->entries));
	return table->entries;
}

void tg_trackers_free(struct tg_trackers *table)
{
	tg_table_free(table->entries);
}

static struct key key_of(const struct tg_job *job, u64 owner, enum tg_track track)
{
	const struct tg_packet *p = &job->packet;
	bool swap = tg_below(p->dst, p->src);
	struct key key = { .owner = owner };

	if (track == TG_BY_SRC || track == TG_BY_DST)
		key.who[0] = track == TG_BY_SRC ? p->src : p->dst;
	if (track == TG_BY_PAIR) {
		key.who[swap] = p->src;
		key.who[!swap] = p->dst;
	}
	if (track == TG_BY_FLOW && job->flow)
		key.who[0].low = job->flow->id;
	return key;
}

/* The key's entry, or a blank one in the place of one that has expired, or NULL. */
static struct tg_tracker *find(struct tg_trackers *table, const struct key *key, u64 now)
{
	u32 set = tg_hash(table->seed, key, sizeof(*key)) % SETS;
	struct tg_tracker *ways = table->entries + set * WAYS, *spare = NULL;

	for (int i = 0; i < WAYS; i++) {
		if (!memcmp(&ways[i].key, key, sizeof(*key)))
			return &ways[i];
		if (!ways[i].until || ways[i].until < now)
			spare = &ways[i];
	}
	if (spare)
		*spare = (struct tg_tracker){ .key = *key };
	return spare;
}

static enum tg_threshold_result count_match(struct tg_tracker *entry, const struct tg_rule *rule,
					    u64 now)
{
	if (!entry->until || now > entry->until) {
		entry->until = now + rule->seconds * TG_SECOND;
		entry->count = 0;
	}
	entry->count++;
	switch (rule->threshold) {
	case TG_LIMIT:
		return entry->count <= rule->count ? TG_ACT : TG_ACT_SILENTLY;
	case TG_EVERY:
		if (entry->count < rule->count)
			return TG_HOLD_BACK;
		entry->count = 0;
		return TG_ACT;
	case TG_BOTH:
		if (entry->count < rule->count)
			return TG_HOLD_BACK;
		return entry->count == rule->count ? TG_ACT : TG_ACT_SILENTLY;
	default:
		return entry->count > rule->count ? TG_ACT : TG_HOLD_BACK;
	}
}

enum tg_threshold_result tg_threshold(struct tg_trackers *table, const struct tg_job *job,
				      const struct tg_rule *rule)
{
	struct key key = key_of(job, rule->source + 1ULL, rule->track);
	/* A limit only suppresses alerts, so without an entry the rule simply acts. */
	enum tg_threshold_result result = rule->threshold == TG_LIMIT ? TG_ACT : TG_NO_ROOM;
	struct tg_tracker *entry;

	tg_lock(&table->lock);
	entry = find(table, &key, job->thread->now);
	if (entry)
		result = count_match(entry, rule, job->thread->now);
	tg_unlock(&table->lock);
	return result;
}

static struct tg_tracker *find_xbit(struct tg_trackers *table, const struct tg_job *job, u32 bit,
				    enum tg_track track)
{
	struct key key = key_of(job, XBIT | bit, track);

	return find(table, &key, job->thread->now);
}

bool tg_xbit_is_set(struct tg_trackers *table, const struct tg_job *job, u32 bit,
		    enum tg_track track)
{
	struct tg_tracker *entry;
	bool set;

	tg_lock(&table->lock);
	entry = find_xbit(table, job, bit, track);
	set = entry && entry->until > job->thread->now;
	tg_unlock(&table->lock);
	return set;
}

bool tg_xbit_change(struct tg_trackers *table, const struct tg_job *job,
		    const struct tg_effect *effect)
{
	u64 now = job->thread->now;
	struct tg_tracker *entry;

	tg_lock(&table->lock);
	entry = find_xbit(table, job, effect->variable, effect->track);
	if (entry) {
		bool was_set = entry->until > now;

		/* As in Suricata, setting a bit again does not put off its expiry. */
		if (effect->change == TG_UNSET || (effect->change == TG_TOGGLE && was_set))
			entry->until = 0;
		else if (!was_set)
			entry->until = now + effect->value * TG_SECOND;
	}
	tg_unlock(&table->lock);
	return entry || effect->change == TG_UNSET;
}
