// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Drops forwarded UDP datagrams to one port. */
#include <linux/module.h>
#include <linux/netfilter_ipv4.h>
#include <linux/udp.h>
#include <net/ip.h>

static ushort port;
static ulong dropped, bytes;
static DEFINE_SPINLOCK(counting);
module_param(port, ushort, 0444);
module_param(dropped, ulong, 0444);
module_param(bytes, ulong, 0444);

static unsigned int judge(void *unused, struct sk_buff *packet, const struct nf_hook_state *state)
{
	struct udphdr copy, *udp;

	spin_lock_bh(&counting);
	bytes += packet->len;
	spin_unlock_bh(&counting);
	if (ip_hdr(packet)->protocol != IPPROTO_UDP || ip_hdr(packet)->frag_off & htons(IP_OFFSET))
		return NF_ACCEPT;
	udp = skb_header_pointer(packet, ip_hdrlen(packet), sizeof(copy), &copy);
	if (!udp || ntohs(udp->dest) != port)
		return NF_ACCEPT;
	spin_lock_bh(&counting);
	dropped++;
	spin_unlock_bh(&counting);
	return NF_DROP;
}

static const struct nf_hook_ops hook = {
	.hook = judge,
	.pf = NFPROTO_IPV4,
	.hooknum = NF_INET_FORWARD,
};

/* Under container-in-vm the three roles share the kernel, so it hooks into the one that loads it.
 */
static struct net *role;

static int __init block_init(void)
{
	role = current->nsproxy->net_ns;
	return nf_register_net_hook(role, &hook);
}

static void __exit block_exit(void)
{
	nf_unregister_net_hook(role, &hook);
}

module_init(block_init);
module_exit(block_exit);
MODULE_DESCRIPTION("Drops forwarded UDP datagrams to one port");
MODULE_LICENSE("Dual MIT/GPL");
