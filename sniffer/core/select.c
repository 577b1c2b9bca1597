// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Picks the rules that have no literal and so must be tried on every packet that their header
 * fits. Real rulesets hold over a thousand, mostly address lists, so the answer is cached for each
 * pair of hosts and class of ports.
 */
#include "header.h"
#include "stages.h"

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
	return (image->section[TG_DIRECT_RULES].count + 63) / 64;
}

static size_t selection_size(const struct tg_image *image)
{
	return sizeof(struct tg_selection) + words(image) * sizeof(u64);
}

size_t tg_selections_size(const struct tg_image *image)
{
	return SELECTIONS * selection_size(image);
}

/* Never 0, which stands for no port. */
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

static const u64 *fitting(struct tg_worker *worker, const struct tg_packet *p)
{
	const struct tg_image *image = worker->image;
	struct selection_key key = { p->src, p->dst, 0, 0, 0x100 | p->proto };
	struct tg_selection *selection;
	u32 slot;

	if (p->has_ports) {
		key.sport_class = port_class(image, p->sport);
		key.dport_class = port_class(image, p->dport);
	}
	slot = tg_hash(worker->engine->seed, &key, sizeof(key)) % SELECTIONS;
	selection = (void *)((u8 *)worker->selections + slot * selection_size(image));
	if (!memcmp(&selection->key, &key, sizeof(key)))
		return selection->fits;

	selection->key = key;
	memset(selection->fits, 0, words(image) * sizeof(u64));
	for (u32 i = 0; i < image->section[TG_DIRECT_RULES].count; i++) {
		u32 id = *tg_item(image, TG_DIRECT_RULES, u32, i);

		if (tg_header_fits(image, tg_item(image, TG_RULES, struct tg_rule, id), p))
			selection->fits[i / 64] |= 1ULL << i % 64;
	}
	return selection->fits;
}

u32 tg_select_direct(struct tg_worker *worker)
{
	const struct tg_image *image = worker->image;
	const u64 *fits;
	u32 count = 0;

	if (!words(image))
		return 0;
	fits = fitting(worker, &worker->job.packet);
	for (u32 word = 0; word < words(image); word++)
		for (u64 bits = fits[word]; bits; bits &= bits - 1) {
			u32 id = *tg_item(image, TG_DIRECT_RULES, u32,
					  word * 64 + __builtin_ctzll(bits));

			if (!(tg_item(image, TG_RULES, struct tg_rule, id)->refuses &
			      worker->job.state))
				worker->direct[count++] = id;
		}
	return count;
}
