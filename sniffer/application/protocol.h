/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the stage asks of a protocol's parser. */
#pragma once

#include "values.h"

/* How far the current message of one direction has been parsed. */
struct tg_message {
	u8 progress;   /* enum tg_progress */
	bool extended; /* fields that were ready earlier have changed, as with HTTP trailers */
	u32 body_len;
};

/* One direction of one flow, while a packet of it is parsed. */
struct tg_parsing {
	struct tg_allocator allocator;
	void *state; /* the parser's own, for both directions */
	struct tg_message *message;
	bool to_server, is_stream;
};

enum tg_parsed {
	TG_PARSED,
	TG_MALFORMED, /* nothing more of this stream, or this datagram, can be parsed */
	TG_OPAQUE, /* the rest of this stream holds nothing for the rules, as after a handshake */
	TG_TUNNELLED, /* both directions go on in another protocol */
};

struct tg_protocol {
	size_t state_size;
	/* Consumes bytes from the front of *@input. It stops early when a message is finished. */
	enum tg_parsed (*parse)(struct tg_parsing *parsing, struct tg_view *input);
	/* Adds the values that a field has in the current message. There may be none or many. */
	void (*get)(struct tg_parsing *parsing, enum tg_field field, struct tg_values *values);
	/* Frees a direction's current message, so that the next can start. */
	void (*forget)(struct tg_memory *memory, void *state, bool to_server);
	/* Optional. The stream has ended, which may finish a message. */
	void (*end)(struct tg_parsing *parsing);
};

extern const struct tg_protocol tg_http, tg_dns, tg_tls;

/* For a parser that skips something and goes on. */
static inline void tg_count_unparsed(struct tg_parsing *parsing)
{
	tg_count(parsing->allocator.job->thread->counters.unparsed, 1);
}
