/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The engine's parts, in the order in which a packet meets them. All work on worker->job. */
#pragma once

#include "engine.h"

/* fragment.c */
enum tg_assembly {
	TG_INCOMPLETE,
	TG_COMPLETE, /* the data is in worker->datagram, after TG_MARGIN bytes */
	TG_CONDEMNED,
	TG_UNUSABLE,
};

enum tg_assembly tg_fragment_add(struct tg_worker *worker, u8 *data, struct tg_packet *whole);
/* Forgets a complete datagram, or keeps refusing its fragments. */
void tg_fragment_settle(struct tg_worker *worker, const struct tg_packet *fragment, bool accepted);
void tg_fragment_clear(struct tg_worker *worker);

/* tcp.c */
bool tg_tcp_handshake(struct tg_worker *worker, const u8 *data);
enum tg_verdict tg_tcp_inspect(struct tg_worker *worker, struct tg_shard *shard);

/* select.c */
size_t tg_selections_size(const struct tg_image *image);
/* Lists in worker->direct the rules without a literal that fit the job, and returns how many. */
u32 tg_select_direct(struct tg_worker *worker);

/* inspect.c */
enum tg_verdict tg_inspect(struct tg_worker *worker);

/* checks.c */
bool tg_compare(enum tg_op op, u64 value, u64 a, u64 b);
bool tg_checks_hold(const struct tg_worker *worker, const struct tg_rule *rule);
void tg_apply_effects(struct tg_worker *worker, const struct tg_rule *rule);

/* payload.c */
enum tg_answer tg_payload_matches(struct tg_worker *worker, const struct tg_rule *rule,
				  const u8 *data, u32 len);

/* threshold.c */
enum tg_tallied {
	TG_HOLD_BACK,
	TG_ACT,
	TG_ACT_SILENTLY,
	TG_NO_ROOM,
};

size_t tg_tallies_size(void);
enum tg_tallied tg_threshold(struct tg_worker *worker, const struct tg_rule *rule);
