/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Whether a rule's protocol, addresses and ports fit a packet. Shared with eBPF. */
#pragma once

#include "image.h"

#ifndef __bpf__
static inline bool tg_in_ranges(const struct tg_image *image, struct tg_span set,
				struct tg_value value)
{
	const struct tg_range *range = tg_item(image, TG_RANGES, struct tg_range, set.first);

	for (u32 left = set.count; left > 1; left -= left / 2)
		if (!tg_below(value, range[left / 2].first))
			range += left / 2;
	return !tg_below(value, range->first) && !tg_below(range->last, value);
}
#endif

TG_INLINE bool tg_end_fits(const struct tg_image *image, struct tg_span addrs, struct tg_span ports,
			   struct tg_value addr, u16 port)
{
	struct tg_value as_value = { 0, port };

	return (!ports.count || tg_in_ranges(image, ports, as_value)) &&
	       (!addrs.count || tg_in_ranges(image, addrs, addr));
}

TG_INLINE bool tg_header_fits(const struct tg_image *image, const struct tg_rule *rule,
			      const struct tg_packet *p)
{
	if (rule->proto && rule->proto != p->proto &&
	    !(rule->proto == TG_ICMP && p->proto == TG_ICMP6))
		return false;
	if (!p->has_ports && (rule->sport.count || rule->dport.count))
		return false;
	if (tg_end_fits(image, rule->dst, rule->dport, p->dst, p->dport) &&
	    tg_end_fits(image, rule->src, rule->sport, p->src, p->sport))
		return true;
	return rule->flags & TG_BOTH_WAYS &&
	       tg_end_fits(image, rule->dst, rule->dport, p->src, p->sport) &&
	       tg_end_fits(image, rule->src, rule->sport, p->dst, p->dport);
}
