// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Puts IP fragments together. */
#include "stages.h"

#define MAX_DATAGRAMS 8192
/* Longer than receivers wait. A datagram that is forgotten early could be completed unseen. */
#define LIFETIME (65 * TG_SECOND)

struct datagram_key {
	struct tg_value src, dst;
	u32 id, proto;
};

struct tg_datagram {
	struct datagram_key key;
	struct tg_datagram *chain;
	struct tg_store store;
	u64 last_seen;
	u32 len; /* 0 until the last fragment tells */
	u32 furthest;
	u8 proto;
	enum tg_assembly state;
};

static void forget(struct tg_worker *worker, struct tg_datagram **link)
{
	struct tg_datagram *datagram = *link;

	*link = datagram->chain;
	tg_store_clear(&datagram->store, &worker->memory);
	tg_give(&worker->memory, datagram, sizeof(*datagram));
	worker->engine->fragments.count--;
}

static void expire(struct tg_worker *worker, struct tg_datagram **link)
{
	while (*link)
		if (worker->now > (*link)->last_seen + LIFETIME)
			forget(worker, link);
		else
			link = &(*link)->chain;
}

/* The link to the fragment's datagram, or the empty link at which it belongs. */
static struct tg_datagram **find(struct tg_worker *worker, const struct tg_packet *p,
				 struct datagram_key *key)
{
	struct tg_engine *engine = worker->engine;
	struct tg_datagram **buckets = engine->fragments.buckets, **link;

	*key = (struct datagram_key){ p->src, p->dst, p->id, p->version == 4 ? p->proto : 0 };
	link = &buckets[tg_hash(engine->seed, key, sizeof(*key)) % TG_DATAGRAM_BUCKETS];
	expire(worker, &buckets[engine->fragments.sweep++ % TG_DATAGRAM_BUCKETS]);
	expire(worker, link);
	while (*link && memcmp(&(*link)->key, key, sizeof(*key)))
		link = &(*link)->chain;
	return link;
}

static enum tg_assembly add(struct tg_worker *worker, struct tg_datagram *datagram, u8 *data,
			    struct tg_packet *p)
{
	u32 len = p->len - p->transport, end = p->fragment_offset + len;
	bool last = !(p->fragment_bits & TG_MORE_FRAGMENTS);
	struct tg_stored stored;

	if (!len || end > TG_MAX_DATAGRAM || (!last && len % 8) ||
	    (last && end < datagram->furthest) || (datagram->len && end > datagram->len) ||
	    (datagram->furthest && p->proto != datagram->proto) ||
	    !tg_store_add(&datagram->store, &worker->memory, p->fragment_offset,
			  data + p->transport, len, &stored) ||
	    stored.last_conflict)
		return TG_UNUSABLE;
	datagram->proto = p->proto;
	datagram->furthest = max_t(u32, datagram->furthest, end);
	if (last)
		datagram->len = end;
	if (stored.around.start || stored.around.end != datagram->len)
		return TG_INCOMPLETE;

	tg_store_read(&datagram->store, 0, worker->datagram + TG_MARGIN, datagram->len);
	p->len = datagram->len;
	p->transport = p->fragment_offset = 0;
	p->fragment_bits &= ~TG_MORE_FRAGMENTS;
	p->is_fragment = false;
	return TG_COMPLETE;
}

enum tg_assembly tg_fragment_add(struct tg_worker *worker, u8 *data, struct tg_packet *whole)
{
	struct tg_engine *engine = worker->engine;
	enum tg_assembly result = TG_UNUSABLE;
	struct tg_datagram **link, *datagram;
	struct datagram_key key;

	tg_lock(&engine->fragments.lock);
	link = find(worker, whole, &key);
	if (!*link && engine->fragments.count < MAX_DATAGRAMS) {
		*link = tg_take(&worker->memory, sizeof(**link));
		engine->fragments.count += !!*link;
	}
	datagram = *link;
	if (datagram) {
		datagram->key = key;
		datagram->last_seen = worker->now;
		result = datagram->state ?: add(worker, datagram, data, whole);
		if (result == TG_UNUSABLE) {
			datagram->state = TG_UNUSABLE;
			tg_store_clear(&datagram->store, &worker->memory);
		}
	}
	tg_unlock(&engine->fragments.lock);
	return result;
}

void tg_fragment_settle(struct tg_worker *worker, const struct tg_packet *fragment, bool accepted)
{
	struct tg_datagram **link;
	struct datagram_key key;

	tg_lock(&worker->engine->fragments.lock);
	link = find(worker, fragment, &key);
	if (*link && accepted) {
		forget(worker, link);
	} else if (*link) {
		/* The receiver holds the other fragments, and a second try would complete them. */
		(*link)->state = TG_CONDEMNED;
		tg_store_clear(&(*link)->store, &worker->memory);
	}
	tg_unlock(&worker->engine->fragments.lock);
}

void tg_fragment_clear(struct tg_worker *worker)
{
	for (int i = 0; i < TG_DATAGRAM_BUCKETS; i++)
		while (worker->engine->fragments.buckets[i])
			forget(worker, &worker->engine->fragments.buckets[i]);
}
