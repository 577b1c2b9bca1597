// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "checks.h"

#define ABSENT (-1)

struct flowint {
	tg_any32 value;
	bool set;
};

static size_t flowbits_size(const struct tg_image *image)
{
	return (image->variables[TG_FLOWBITS] + 7) / 8;
}

size_t tg_flow_variables_size(const struct tg_image *image)
{
	return flowbits_size(image) + image->variables[TG_FLOWINTS] * sizeof(struct flowint);
}

static struct flowint *flowint(const struct tg_job *job, u32 number)
{
	return (struct flowint *)(job->flow->variables + flowbits_size(job->image)) + number;
}

/* In sequence numbers, so the SYN counts as one byte. */
static s64 stream_size(const struct tg_job *job, bool side)
{
	const struct tg_stream *stream = &job->flow->stream[side];
	u64 end = stream->end;

	if (side == job->side && job->in_stream)
		end = max_t(u64, end, job->position + job->segment + job->segment_len);
	return stream->started ? end + 1 : 0;
}

static bool is_query(const struct tg_packet *p)
{
	u8 type = p->icmp_type;

	if (!tg_is_icmp(p))
		return false;
	if (p->version == 6)
		return type == 128 || type == 129;
	return type == 0 || type == 8 || (type >= 13 && type <= 18);
}

/* Only the last segment of a GSO packet carries its PSH and FIN. */
static u8 segment_flags(const struct tg_job *job)
{
	bool last = job->segment + job->segment_len == job->len;

	return job->packet.tcp_flags & (last ? 0xff : ~(TG_PSH | TG_FIN));
}

static s64 subject(struct tg_trackers *trackers, const struct tg_job *job,
		   const struct tg_check *check)
{
	const struct tg_packet *p = &job->packet;
	bool ipv4 = p->version == 4, tcp = p->proto == TG_TCP && job->flow;

	switch (check->subject) {
	case TG_DSIZE:
		return job->segment_len;
	case TG_TTL:
		return p->ttl;
	case TG_TOS:
		return ipv4 ? p->tos : ABSENT;
	case TG_IP_ID:
		return ipv4 ? (s64)p->id : ABSENT;
	case TG_IP_PROTO:
		return p->proto;
	case TG_IP_OPTIONS:
		return job->ip_options;
	case TG_SAME_IP:
		return p->src.high == p->dst.high && p->src.low == p->dst.low;
	case TG_FRAGMENT_BITS:
		return ipv4 ? p->fragment_bits : ABSENT;
	case TG_FRAGMENT_OFFSET:
		/* Suricata counts in units of 8 bytes for IPv4, and in bytes for IPv6. */
		return ipv4 ? p->fragment_offset / 8 : p->is_fragment ? p->fragment_offset : ABSENT;
	case TG_ICMP_TYPE:
		return tg_is_icmp(p) ? p->icmp_type : ABSENT;
	case TG_ICMP_CODE:
		return tg_is_icmp(p) ? p->icmp_code : ABSENT;
	case TG_ICMP_ID:
		return is_query(p) ? p->icmp_id : ABSENT;
	case TG_ICMP_SEQ:
		return is_query(p) ? p->icmp_seq : ABSENT;
	case TG_TCP_FLAGS:
		return tcp ? segment_flags(job) : ABSENT;
	case TG_TCP_SEQ:
		return tcp ? (s64)(p->seq + job->segment) : ABSENT;
	case TG_TCP_ACK:
		return tcp ? (s64)p->ack : ABSENT;
	case TG_TCP_WINDOW:
		return tcp ? p->window : ABSENT;
	case TG_CLIENT_SIZE:
		return tcp ? stream_size(job, job->flow->client) : ABSENT;
	case TG_SERVER_SIZE:
		return tcp ? stream_size(job, !job->flow->client) : ABSENT;
	case TG_FLOWBIT:
		return job->flow ? job->flow->variables[check->b / 8] >> check->b % 8 & 1 : ABSENT;
	case TG_FLOWINT:
		return job->flow && flowint(job, check->b)->set ? (s64)flowint(job, check->b)->value
								: ABSENT;
	case TG_FLOWINT_IS_SET:
		return job->flow ? flowint(job, check->b)->set : ABSENT;
	case TG_XBIT:
		return tg_xbit_is_set(trackers, job, check->b, check->track);
	}
	return ABSENT;
}

bool tg_checks_hold(struct tg_trackers *trackers, const struct tg_job *job,
		    const struct tg_rule *rule)
{
	const struct tg_check *check =
		tg_item(job->image, TG_CHECKS, struct tg_check, rule->checks.first);
	bool held = false;

	for (u32 i = 0; i < rule->checks.count; i++, check++) {
		s64 value = subject(trackers, job, check);

		held |= value != ABSENT &&
			tg_compare(check->op, value, check->a, check->b) != check->negated;
		if (check->or_next)
			continue;
		if (!held)
			return false;
		held = false;
	}
	return true;
}

static void change_flowbit(const struct tg_job *job, const struct tg_effect *effect)
{
	u8 *byte = &job->flow->variables[effect->variable / 8], bit = 1 << effect->variable % 8;

	if (effect->change == TG_SET)
		*byte |= bit;
	else if (effect->change == TG_UNSET)
		*byte &= ~bit;
	else
		*byte ^= bit;
}

static void change_flowint(const struct tg_job *job, const struct tg_effect *effect)
{
	struct flowint *number = flowint(job, effect->variable);

	number->value = effect->value + (effect->change == TG_ADD ? number->value : 0);
	number->set = true;
}

bool tg_apply_effects(struct tg_trackers *trackers, const struct tg_job *job,
		      const struct tg_rule *rule)
{
	const struct tg_effect *effect =
		tg_item(job->image, TG_EFFECTS, struct tg_effect, rule->effects.first);
	bool applied = true;

	for (u32 i = 0; i < rule->effects.count; i++, effect++)
		if (effect->kind == TG_XBITS)
			applied &= tg_xbit_change(trackers, job, effect);
		else if (job->flow && effect->kind == TG_FLOWBITS)
			change_flowbit(job, effect);
		else if (job->flow)
			change_flowint(job, effect);
	return applied;
}
