/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds the IP packet inside a link-layer frame or a tunnel. */
#pragma once

#include "packet.h"

enum {
	TG_ETHERTYPE_IPV4 = 0x0800,
	TG_ETHERTYPE_ETHERNET = 0x6558,
	TG_ETHERTYPE_IPV6 = 0x86dd,
	TG_ETHERTYPE_PPP = 0x880b,
	TG_ETHERTYPE_MPLS = 0x8847,
	TG_ETHERTYPE_MPLS_MULTICAST = 0x8848,
	TG_ETHERTYPE_PPPOE = 0x8864,
};

/*
 * Steps over Ethernet, VLAN, PPPoE, PPP, MPLS, NSH and ERSPAN headers. *@type is the EtherType of
 * what starts at *@at. If no IP header follows, this returns false and *@type is what it stopped
 * at.
 */
bool tg_find_ip(struct tg_view frame, u16 *type, u32 *at);
/* Whether @p is IP-in-IP, GRE, VXLAN or Geneve with an IP packet inside, at *@at of its @payload.
 */
bool tg_find_tunnelled(const struct tg_packet *p, struct tg_view payload, u32 *at);
