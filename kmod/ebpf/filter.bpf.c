// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A tc program that enforces header rules and single literals. */
#include <linux/if_ether.h>

#include "blocks.h"
#include "seam.h"

#define LOCK_TRIES 200000

char licence[] SEC("license") = "Dual MIT/GPL";

__noinline int decode(struct __sk_buff *skb)
{
	struct scratch *s = only_value(&scratches);
	u32 len = skb->len - ETH_HLEN, held = bounded(len - 1, TG_BPF_HEADERS - 1) + 1;

	return s && !bpf_skb_load_bytes(skb, ETH_HLEN, s->data, held) &&
	       tg_decode(&s->packet, (struct tg_view){ s->data, held }, len);
}

/* A spin lock of our own, since helpers cannot be called under the kernel's. */
__noinline int lock(struct flow *flow)
{
	if (!flow)
		return false;
	if (!__sync_val_compare_and_swap(&flow->lock, 0, 1))
		return true;
	bpf_repeat(LOCK_TRIES)
		if (!__sync_val_compare_and_swap(&flow->lock, 0, 1))
			return true;
	return false;
}

TG_INLINE void start(struct stream *stream, u32 origin)
{
	for (int i = 0; i < INTERVALS; i++)
		stream->intervals[i].used = !i;
	stream->intervals[0].start = stream->intervals[0].end = stream->origin = origin;
	stream->started = true;
}

/* As in the engine, a new connection takes over only when the server accepts it. */
TG_INLINE bool synchronize(struct flow *flow, const struct tg_packet *p, bool side)
{
	struct stream *own = side ? &flow->stream[1] : &flow->stream[0];
	struct stream *peer = side ? &flow->stream[0] : &flow->stream[1];
	bool accepts = p->tcp_flags & TG_ACK;

	if (accepts && flow->has_next && flow->next_client != side && p->ack == flow->next_origin) {
		start(peer, p->ack);
		own->started = own->seen = flow->established = flow->blocked = flow->has_next =
			false;
		flow->client = !side;
	}
	if (!own->started || (accepts && !flow->established))
		start(own, p->seq + 1);
	if (own->origin == p->seq + 1)
		return true;
	if (!accepts) {
		flow->has_next = true;
		flow->next_client = side;
		flow->next_origin = p->seq + 1;
	}
	return false;
}

/* Works out the packet's state. False if it cannot be inspected. */
__noinline int follow(struct flow *flow, u32 side)
{
	struct scratch *s = only_value(&scratches);
	struct tg_packet *p;
	struct stream *own;
	bool established;

	if (!s || !flow)
		return false;
	p = &s->packet;
	own = &flow->stream[bounded(side, 1)];
	if (p->tcp_flags & TG_SYN) {
		if (!synchronize(flow, p, side)) {
			s->state |= TG_TO_SERVER | TG_NOT_ESTABLISHED;
			return !(p->tcp_flags & TG_ACK) && p->payload == p->len;
		}
		p->seq++;
		established = flow->established;
	} else if (p->proto == TG_TCP) {
		/* As in Suricata, the handshake's last ACK is not yet established. */
		established = flow->established || p->payload < p->len;
		flow->established |= tg_establishes(p, side == flow->client);
	} else {
		established = flow->established = flow->stream[bounded(!side, 1)].seen;
	}
	s->state |= (side == flow->client ? TG_TO_SERVER : TG_TO_CLIENT) |
		    (established ? TG_ESTABLISHED : TG_NOT_ESTABLISHED) |
		    (own->seen ? TG_NOT_FIRST : 0);
	own->seen = true;
	s->drop = flow->blocked;
	own->started |= p->payload < p->len;
	return true;
}

__noinline int scan_payload(struct __sk_buff *skb)
{
	const u32 stride = CHUNK - EDGE;
	struct scratch *s = only_value(&scratches);
	u32 len;
	u32 i;

	if (!s)
		return false;
	len = s->packet.len - s->packet.payload;
	s->datagram_size = s->packet.proto == TG_TCP ? 0 : skb->gso_size;
	bpf_for(i, 0, (len + stride - 1) / stride) {
		u32 at = i * stride, size = bounded(len - at - 1, CHUNK - 1) + 1;

		if (s->drop)
			break;
		if (bpf_skb_load_bytes(skb, ETH_HLEN + s->packet.payload + at, s->data, size))
			return false;
		s->payload_at = at;
		scan(0, size, stride, 0);
	}
	return true;
}

/* False if the packet cannot be inspected. Otherwise the scratch holds the verdict. */
TG_INLINE bool inspect(struct __sk_buff *skb, struct scratch *s, const void *base)
{
	const struct tg_packet *p = &s->packet;
	struct tg_flow_key key;
	struct flow *flow;
	bool side, sound, was_blocked;

	s->drop = s->block = false;
	s->datagram_size = 0;
	s->last_alert = ~0u;
	if (!decode(skb) || p->is_fragment)
		return false;
	s->state = (p->version == 4 ? TG_IPV4 : TG_IPV6) | TG_NOT_REASSEMBLED;
	side = tg_flow_key(&key, p);
	flow = bpf_map_lookup_elem(&flows, &key);
	if (!flow) {
		s->blank.client = side ^ tg_from_server(p);
		s->blank.blocked = bpf_map_lookup_elem(&blocks, &key);
		bpf_map_update_elem(&flows, &key, &s->blank, BPF_NOEXIST);
		flow = bpf_map_lookup_elem(&flows, &key);
	}
	if (!flow || !lock(flow))
		return false;
	was_blocked = flow->blocked;
	sound = follow(flow, side);
	s->was_blocked = s->drop;
	if (was_blocked && !flow->blocked)
		bpf_map_delete_elem(&blocks, &key);
	/* A receiver takes no data from a reset. */
	if (sound && !s->drop && p->proto == TG_TCP && p->payload < p->len &&
	    !(p->tcp_flags & TG_RST))
		sound = join_stream(skb, s, &flow->stream[bounded(side, 1)]);
	flow->blocked |= s->block;
	__sync_lock_test_and_set(&flow->lock, 0);

	if (head.section[TG_DIRECT_RULES].count && !s->drop)
		try_rules(base, TG_DIRECT_RULES, 0, head.section[TG_DIRECT_RULES].count);
	if (head.section[TG_LITERALS].count && p->payload < p->len && !scan_payload(skb))
		sound = false;
	if (s->block) {
		flow->blocked = true;
		remember_block(&key);
	}
	return sound || s->drop;
}

SEC("tcx/ingress")
int tollgate(struct __sk_buff *skb)
{
	struct tg_counters *count = only_value(&counters);
	struct scratch *s = only_value(&scratches);
	const void *base = only_value(&image);

	if (skb->protocol != __builtin_bswap16(ETH_P_IP) &&
	    skb->protocol != __builtin_bswap16(ETH_P_IPV6))
		return TCX_NEXT;
	if (!count || !s || !base)
		return TCX_DROP;
	count->packets++;
	if (!inspect(skb, s, base)) {
		count->uninspected++;
		return TCX_DROP;
	}
	if (!s->was_blocked)
		count->bytes += s->packet.len - s->packet.payload;
	count->dropped += s->drop;
	return s->drop ? TCX_DROP : TCX_NEXT;
}
