// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Programs that count a packet and pass it unread. */
#include "../sniffer/core/counters.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct tg_counters);
} counters SEC(".maps");

static void count(u64 bytes)
{
	u32 key = 0;
	struct tg_counters *mine = bpf_map_lookup_elem(&counters, &key);

	if (mine) {
		mine->packets++;
		mine->bytes += bytes;
	}
}

SEC("tcx/ingress")
int pass_tc(struct __sk_buff *packet)
{
	count(packet->len);
	return TCX_NEXT;
}

/* With fragments, so that it also attaches under a jumbo MTU. */
SEC("xdp.frags")
int pass_xdp(struct xdp_md *packet)
{
	count(bpf_xdp_get_buff_len(packet));
	return XDP_PASS;
}

char _license[] SEC("license") = "Dual MIT/GPL";
