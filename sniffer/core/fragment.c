// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "fragment.h"
#include "reassembly.h"

#define MAX_DATAGRAMS 8192
/*
 * How long a datagram is kept after the last of its fragments that was forwarded. Receivers wait
 * less long, so none can complete a datagram whose other fragments have been forgotten here.
 */
#define LIFETIME (65 * TG_SECOND)

struct datagram_key {
	struct tg_value src, dst;
	u32 id, proto;
};

struct tg_datagram {
	struct datagram_key key;
	struct tg_datagram *chain;
	struct tg_reassembly reassembly;
	u64 last_forwarded;
	u32 len; /* 0 until the last fragment has come */
	u32 furthest;
	u8 proto;
	enum tg_assembly state;
};

void tg_fragments_init(struct tg_fragments *table, u64 seed)
{
	tg_lock_init(&table->lock);
	table->seed = seed;
}

static void forget(struct tg_fragments *table, struct tg_thread *thread, struct tg_datagram **link)
{
	struct tg_datagram *datagram = *link;

	*link = datagram->chain;
	tg_reassembly_clear(&datagram->reassembly, &thread->memory);
	tg_give(&thread->memory, datagram, sizeof(*datagram));
	table->count--;
}

static void expire(struct tg_fragments *table, struct tg_thread *thread, struct tg_datagram **link)
{
	while (*link)
		if (thread->now > (*link)->last_forwarded + LIFETIME)
			forget(table, thread, link);
		else
			link = &(*link)->chain;
}

/* The link to the fragment's datagram, or the empty link at which it belongs. */
static struct tg_datagram **find(struct tg_fragments *table, struct tg_thread *thread,
				 const struct tg_packet *p, struct datagram_key *key)
{
	struct tg_datagram **buckets = table->buckets, **link;

	*key = (struct datagram_key){ p->src, p->dst, p->id, p->version == 4 ? p->proto : 0 };
	link = &buckets[tg_hash(table->seed, key, sizeof(*key)) % TG_DATAGRAM_BUCKETS];
	expire(table, thread, &buckets[table->sweep++ % TG_DATAGRAM_BUCKETS]);
	expire(table, thread, link);
	while (*link && memcmp(&(*link)->key, key, sizeof(*key)))
		link = &(*link)->chain;
	return link;
}

static enum tg_assembly add(struct tg_thread *thread, struct tg_datagram *datagram,
			    struct tg_packet *p, u8 *data, u8 *out)
{
	u32 len = p->len - p->transport, end = p->fragment_offset + len;
	bool last = !(p->fragment_bits & TG_MORE_FRAGMENTS);
	struct tg_added added;

	if (!len || end > TG_MAX_DATAGRAM || (!last && len % 8) ||
	    (last && end < datagram->furthest) || (datagram->len && end > datagram->len) ||
	    (datagram->furthest && p->proto != datagram->proto) ||
	    !tg_reassembly_add(&datagram->reassembly, &thread->memory, p->fragment_offset,
			       data + p->transport, len, &added) ||
	    added.last_conflict)
		return TG_UNUSABLE;
	datagram->proto = p->proto;
	datagram->furthest = max_t(u32, datagram->furthest, end);
	if (last)
		datagram->len = end;
	if (added.around.start || added.around.end != datagram->len)
		return TG_INCOMPLETE;

	tg_reassembly_read(&datagram->reassembly, 0, out, datagram->len);
	p->len = datagram->len;
	p->transport = p->fragment_offset = 0;
	p->fragment_bits &= ~TG_MORE_FRAGMENTS;
	p->is_fragment = false;
	return TG_COMPLETE;
}

enum tg_assembly tg_fragment_add(struct tg_fragments *table, struct tg_thread *thread,
				 struct tg_packet *p, u8 *data, u8 *out)
{
	enum tg_assembly result = TG_UNUSABLE;
	struct tg_datagram **link, *datagram;
	struct datagram_key key;

	tg_lock(&table->lock);
	link = find(table, thread, p, &key);
	if (!*link && table->count < MAX_DATAGRAMS) {
		*link = tg_take(&thread->memory, sizeof(**link));
		table->count += !!*link;
	}
	datagram = *link;
	if (datagram) {
		datagram->key = key;
		result = datagram->state ?: add(thread, datagram, p, data, out);
		if (result == TG_INCOMPLETE || result == TG_COMPLETE)
			datagram->last_forwarded = thread->now;
		if (result == TG_UNUSABLE) {
			datagram->state = TG_UNUSABLE;
			tg_reassembly_clear(&datagram->reassembly, &thread->memory);
		}
	}
	tg_unlock(&table->lock);
	return result;
}

void tg_fragment_finish(struct tg_fragments *table, struct tg_thread *thread,
			const struct tg_packet *fragment, bool accepted)
{
	struct tg_datagram **link;
	struct datagram_key key;

	tg_lock(&table->lock);
	link = find(table, thread, fragment, &key);
	if (*link && accepted) {
		forget(table, thread, link);
	} else if (*link) {
		/* The receiver holds the other fragments, so a resent last one would complete it.
		 */
		(*link)->state = TG_BLOCKED;
		tg_reassembly_clear(&(*link)->reassembly, &thread->memory);
	}
	tg_unlock(&table->lock);
}

void tg_fragments_clear(struct tg_fragments *table, struct tg_thread *thread)
{
	for (int i = 0; i < TG_DATAGRAM_BUCKETS; i++)
		while (table->buckets[i])
			forget(table, thread, &table->buckets[i]);
}
