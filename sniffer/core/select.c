// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "select.h"
#include "header.h"

#define SELECTIONS 512

struct selection_key {
	struct tg_value src, dst;
	u32 sport_class, dport_class;
	u64 proto;
};

struct tg_selection {
	struct selection_key key;
	u64 fits[]; /* a bit for each direct rule */
};

static size_t words(const struct tg_image *image)
{
	return (image->payload.direct.count + 63) / 64;
}

static size_t selection_size(const struct tg_image *image)
{
	return sizeof(struct tg_selection) + words(image) * sizeof(u64);
}

bool tg_selector_init(struct tg_selector *selector, const struct tg_image *image, u64 seed)
{
	selector->seed = seed;
	selector->cache = tg_table_alloc(SELECTIONS * selection_size(image));
	selector->rules = tg_table_alloc((image->payload.direct.count + 1) * sizeof(u32));
	return selector->cache && selector->rules;
}

void tg_selector_free(struct tg_selector *selector)
{
	tg_table_free(selector->cache);
	tg_table_free(selector->rules);
}

/* Ports of one class fit the same direct rules. Class 0 is for packets without ports. */
static u32 port_class(const struct tg_image *image, u16 port)
{
	const u32 *edges = tg_item(image, TG_PORT_EDGES, u32, 0);
	u32 low = 0, high = image->section[TG_PORT_EDGES].count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (edges[middle] <= port)
			low = middle + 1;
		else
			high = middle;
	}
	return low + 1;
}

static const u64 *fitting(struct tg_selector *selector, const struct tg_image *image,
			  const struct tg_packet *p)
{
	struct selection_key key = { p->src, p->dst, 0, 0, 0x100 | p->proto };
	struct tg_selection *selection;
	u32 slot;

	if (p->has_ports) {
		key.sport_class = port_class(image, p->sport);
		key.dport_class = port_class(image, p->dport);
	}
	slot = tg_hash(selector->seed, &key, sizeof(key)) % SELECTIONS;
	selection = (void *)(selector->cache + slot * selection_size(image));
	if (!memcmp(&selection->key, &key, sizeof(key)))
		return selection->fits;

	selection->key = key;
	memset(selection->fits, 0, words(image) * sizeof(u64));
	for (u32 i = 0; i < image->payload.direct.count; i++) {
		u32 id = *tg_item(image, TG_DIRECT_RULES, u32, i);

		if (tg_header_fits(image, tg_rule_at(image, id), p))
			selection->fits[i / 64] |= 1ULL << i % 64;
	}
	return selection->fits;
}

u32 tg_select_direct(struct tg_selector *selector, const struct tg_job *job)
{
	const struct tg_image *image = job->image;
	const u64 *fits;
	u32 count = 0;

	if (!words(image))
		return 0;
	fits = fitting(selector, image, &job->packet);
	for (u32 word = 0; word < words(image); word++)
		for (u64 bits = fits[word]; bits; bits &= bits - 1) {
			u32 id = *tg_item(image, TG_DIRECT_RULES, u32,
					  word * 64 + __builtin_ctzll(bits));

			if (!(tg_rule_at(image, id)->refuses & job->state))
				selector->rules[count++] = id;
		}
	return count;
}
