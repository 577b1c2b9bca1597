// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Drops IPv4 datagrams to TFTP's port, at tc. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/pkt_cls.h>
#include <linux/udp.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

SEC("tc")
int no_tftp(struct __sk_buff *packet)
{
	struct udphdr udp;
	struct iphdr ip;

	if (packet->protocol != bpf_htons(ETH_P_IP) ||
	    bpf_skb_load_bytes(packet, ETH_HLEN, &ip, sizeof(ip)) || ip.protocol != IPPROTO_UDP ||
	    bpf_skb_load_bytes(packet, ETH_HLEN + ip.ihl * 4, &udp, sizeof(udp)))
		return TC_ACT_OK;
	return udp.dest == bpf_htons(69) ? TC_ACT_SHOT : TC_ACT_OK;
}

char _license[] SEC("license") = "Dual MIT/GPL";
