// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* DNS over UDP and TCP (RFC 1035). Each message is a transaction of its own. */
#include "dns.h"
#include "protocol.h"

#define HEADER 12
#define POINTER 0xc0
#define INTERNET 1
/* Suricata's limits, which are above the protocol's. */
#define MAX_LABELS 255
#define MAX_NAME 1025

enum section {
	QUESTIONS,
	ANSWERS,
	AUTHORITIES,
	ADDITIONALS,
	SECTIONS,
};

struct direction {
	struct tg_bytes held; /* of a stream: the length and the message so far */
	struct tg_view message;
};

struct record {
	u32 name_at;
	struct tg_view type;
};

static u32 count_of(struct tg_view message, enum section section)
{
	return tg_be16(message.data + 4 + 2 * section);
}

bool tg_dns_is_response(struct tg_view message)
{
	return message.data[2] & 0x80;
}

/* Returns where the name at @at ends, or 0. A pointer ends it, and is not followed. */
static u32 skip_name(struct tg_view message, u32 at)
{
	while (at < message.len && message.data[at] && message.data[at] < 64)
		at += 1 + message.data[at];
	if (at >= message.len || (message.data[at] && message.data[at] < POINTER))
		return 0;
	return at + (message.data[at] ? 2 : 1);
}

/* A name that loops or runs off the message is cut short there. */
static void put_name(struct tg_view message, u32 at, struct tg_values *values)
{
	u32 written = 0;

	for (int i = 0; i <= MAX_LABELS && written < MAX_NAME && tg_peek(message, at, 2); i++) {
		u32 len = message.data[at];

		if (len >= POINTER) {
			at = tg_be16(message.data + at) & 0x3fff;
			continue;
		}
		if (!len || len >= 64 || !tg_peek(message, at + 1, len))
			break;
		if (written) {
			tg_put_byte(values, '.');
			written++;
		}
		tg_put(values, (struct tg_view){ message.data + at + 1,
						 min_t(u32, len, MAX_NAME - written) });
		written += len;
		at += 1 + len;
	}
}

static bool next_record(struct tg_view message, enum section section, u32 *at,
			struct record *record)
{
	u32 end = skip_name(message, *at), fixed = section == QUESTIONS ? 4 : 10;

	if (!end || !tg_peek(message, end, fixed))
		return false;
	*record = (struct record){ *at, { message.data + end, 2 } };
	*at = end + fixed + (section == QUESTIONS ? 0 : tg_be16(message.data + end + 8));
	return *at <= message.len;
}

/* Adds the names or the types in one section. False if a record up to its end is malformed. */
static bool walk(struct tg_view message, enum section wanted, bool types, struct tg_values *values)
{
	struct record record;
	u32 at = HEADER;

	for (enum section section = QUESTIONS; section <= wanted; section++)
		for (u32 left = count_of(message, section); left; left--) {
			if (!next_record(message, section, &at, &record))
				return false;
			if (section != wanted || !values)
				continue;
			if (!types)
				put_name(message, record.name_at, values);
			tg_add_value(values, types ? record.type : tg_take_written(values));
		}
	return true;
}

enum tg_answer tg_dns_has_header(struct tg_view start, u32 size)
{
	u32 records = 0;

	if (start.len < HEADER)
		return size < HEADER ? TG_NO : TG_GAVE_UP;
	for (enum section section = QUESTIONS; section < SECTIONS; section++)
		records += count_of(start, section);
	return 2 * records <= size && (records || size == HEADER) &&
	       (tg_dns_is_response(start) || count_of(start, QUESTIONS));
}

enum tg_answer tg_dns_is_query(struct tg_view start, u32 size)
{
	enum tg_answer answer = tg_dns_has_header(start, size);
	u32 end;

	if (answer != TG_YES)
		return answer;
	if (start.data[2] & 0xf8 || count_of(start, QUESTIONS) != 1 || count_of(start, ANSWERS) ||
	    count_of(start, AUTHORITIES) || count_of(start, ADDITIONALS) > 2)
		return TG_NO;
	end = skip_name(start, HEADER);
	if (!end || !tg_peek(start, end, 4))
		return start.len < size ? TG_GAVE_UP : TG_NO;
	return tg_be16(start.data + end + 2) == INTERNET;
}

/* Over TCP, each message follows its length. Returns true once a whole one is held. */
static bool gather(struct tg_parsing *parsing, struct tg_bytes *held, struct tg_view *input)
{
	u32 wanted = held->len < 2 ? 2 : 2u + tg_be16(held->data);

	return tg_append(&parsing->allocator, held, tg_cut(input, wanted - held->len)) &&
	       held->len >= 2 && held->len == 2u + tg_be16(held->data);
}

static enum tg_parsed parse(struct tg_parsing *parsing, struct tg_view *input)
{
	struct direction *own = (struct direction *)parsing->state + parsing->to_server;

	if (!parsing->is_stream)
		own->message = tg_cut(input, input->len);
	else if (gather(parsing, &own->held, input))
		own->message = (struct tg_view){ own->held.data + 2, own->held.len - 2 };
	else
		return TG_PARSED;
	if (own->message.len < HEADER)
		return TG_MALFORMED;
	/* The records before a malformed one are matched all the same. */
	if (!walk(own->message, ADDITIONALS, false, NULL))
		tg_count_unparsed(parsing);
	parsing->message->progress = TG_FINISHED;
	return TG_PARSED;
}

static void get(struct tg_parsing *parsing, enum tg_field field, struct tg_values *values)
{
	struct tg_view message = ((struct direction *)parsing->state)[parsing->to_server].message;

	if (field == TG_DNS_OPCODE || field == TG_DNS_RCODE) {
		tg_put_byte(values,
			    (field == TG_DNS_OPCODE ? message.data[2] >> 3 : message.data[3]) & 15);
		tg_add_written(values);
	} else if (field == TG_DNS_TYPES) {
		walk(message, parsing->to_server ? QUESTIONS : ANSWERS, true, values);
	} else {
		walk(message, field - TG_DNS_QUERIES, false, values);
	}
}

static void forget(struct tg_memory *memory, void *state, bool to_server)
{
	tg_bytes_free(memory, &((struct direction *)state)[to_server].held);
}

const struct tg_protocol tg_dns = { 2 * sizeof(struct direction), parse, get, forget, NULL };
