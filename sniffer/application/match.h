/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Matches the rules that have buffers against a message, each time that more of it is parsed.
 *
 * When a buffer becomes ready, its prefilter names candidates. A candidate is tried once all its
 * buffers are ready. One that needs the body stays with the transaction while the body grows.
 */
#pragma once

#include "../core/inspect.h"
#include "protocol.h"

/* One direction's current message, and what matching remembers of it. A zeroed one is new. */
struct tg_transaction {
	struct tg_message message;
	struct tg_message matched; /* as it was at the last match */
	struct tg_bytes candidates;
	u64 work; /* bytes of its body that rules have been run over */
};

struct tg_message_matcher;

struct tg_message_matcher *tg_message_matcher_new(struct tg_inspector *inspector);
void tg_message_matcher_free(struct tg_message_matcher *matcher);
bool tg_has_rules_for(const struct tg_message_matcher *matcher, enum tg_application application);
/* Records the rules that match now and have not matched this message before. */
void tg_match_message(struct tg_message_matcher *matcher, const struct tg_protocol *protocol,
		      struct tg_parsing *parsing, struct tg_transaction *transaction);
void tg_transaction_reset(struct tg_memory *memory, struct tg_transaction *transaction);
