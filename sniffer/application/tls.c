// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The clear part of a TLS handshake. Each direction is one message: a hello, then certificates. */
#include "certificate.h"
#include "protocol.h"
#include "transform.h"

#include <stdio.h>

#define RECORD_HEADER 5
#define MESSAGE_HEADER 4
#define MAX_MESSAGE (256u << 10)
#define RANDOM_SIZE 32
#define TLS_1_3 0x0304

enum record_type {
	CHANGE_CIPHER_SPEC = 20,
	HANDSHAKE = 22,
	APPLICATION_DATA = 23,
	HEARTBEAT = 24,
};

enum message_type {
	CLIENT_HELLO = 1,
	SERVER_HELLO = 2,
	CERTIFICATE = 11,
};

enum extension_type {
	SERVER_NAME = 0,
	SUPPORTED_GROUPS = 10,
	POINT_FORMATS = 11,
	ALPN = 16,
	SUPPORTED_VERSIONS = 43,
};

struct direction {
	u8 record[RECORD_HEADER];
	u32 record_held, record_left;
	struct tg_bytes current, hello, certificates; /* each with its message header */
};

struct hello {
	struct tg_view version, random, ciphers, extensions;
};

static u32 number(struct tg_view bytes)
{
	u32 value = 0;

	for (u32 i = 0; i < bytes.len; i++)
		value = value << 8 | bytes.data[i];
	return value;
}

/* Cuts off a vector whose length takes @size bytes. One that runs past the end is cut short. */
static struct tg_view vector(struct tg_view *rest, u32 size)
{
	return tg_cut(rest, number(tg_cut(rest, size)));
}

static struct tg_view body_of(const struct tg_bytes *message)
{
	struct tg_view body = tg_view_of(message);

	tg_cut(&body, MESSAGE_HEADER);
	return body;
}

static struct hello split_hello(const struct tg_bytes *message, bool from_client)
{
	struct tg_view rest = body_of(message);
	struct hello hello;

	hello.version = tg_cut(&rest, 2);
	hello.random = tg_cut(&rest, RANDOM_SIZE);
	vector(&rest, 1); /* the session's id */
	hello.ciphers = from_client ? vector(&rest, 2) : tg_cut(&rest, 2);
	if (from_client) /* compression */
		vector(&rest, 1);
	else
		tg_cut(&rest, 1);
	hello.extensions = vector(&rest, 2);
	return hello;
}

/* Empty if the hello lacks it. */
static struct tg_view extension(const struct hello *hello, enum extension_type wanted)
{
	struct tg_view rest = hello->extensions;

	while (rest.len >= 4) {
		u32 type = number(tg_cut(&rest, 2));
		struct tg_view data = vector(&rest, 2);

		if (type == wanted)
			return data;
	}
	return tg_cut(&rest, 0);
}

/* The values that clients send only to keep servers tolerant (RFC 8701). */
static bool is_grease(u32 value)
{
	return (value & 0x0f0f) == 0x0a0a && value >> 8 == (value & 0xff);
}

/* Decimal numbers of @size bytes each, with dashes between. Extensions have data after each. */
static void put_list(struct tg_values *values, struct tg_view list, u32 size, bool has_data)
{
	bool first = true;
	char text[16];

	while (list.len >= size) {
		u32 value = number(tg_cut(&list, size));

		if (has_data)
			vector(&list, 2);
		if (is_grease(value))
			continue;
		snprintf(text, sizeof(text), first ? "%u" : "-%u", value);
		tg_put_text(values, text);
		first = false;
	}
}

/* JA3 for a client, JA3S for a server. */
static struct tg_view ja3(const struct hello *hello, bool from_client, struct tg_values *values)
{
	put_list(values, hello->version, 2, false);
	tg_put_byte(values, ',');
	put_list(values, hello->ciphers, 2, false);
	tg_put_byte(values, ',');
	put_list(values, hello->extensions, 2, true);
	if (from_client) {
		struct tg_view groups = extension(hello, SUPPORTED_GROUPS);
		struct tg_view formats = extension(hello, POINT_FORMATS);

		tg_put_byte(values, ',');
		put_list(values, vector(&groups, 2), 2, false);
		tg_put_byte(values, ',');
		put_list(values, vector(&formats, 1), 1, false);
	}
	return tg_take_written(values);
}

/* The first version that supported_versions names, or else the hello's own. Drafts count as 1.3. */
static u32 version_of(const struct hello *hello, bool from_client)
{
	struct tg_view list = extension(hello, SUPPORTED_VERSIONS);
	u32 version = number(hello->version);

	if (from_client)
		list = vector(&list, 1);
	while (list.len >= 2) {
		u32 named = number(tg_cut(&list, 2));

		if (!is_grease(named)) {
			version = named;
			break;
		}
	}
	return version >> 8 == 0x7f || version >> 8 == 0xfb ? TLS_1_3 : version;
}

static void get_from_hello(const struct hello *hello, bool from_client, enum tg_field field,
			   struct tg_values *values)
{
	struct tg_view list = extension(hello, field == TG_TLS_SNI ? SERVER_NAME : ALPN);

	list = vector(&list, 2);
	switch (field) {
	case TG_TLS_SNI:
		if (list.len > 3 && !number(tg_cut(&list, 1)))
			tg_add_value(values, vector(&list, 2));
		break;
	case TG_TLS_ALPN:
		while (list.len)
			tg_add_value(values, vector(&list, 1));
		break;
	case TG_TLS_RANDOM:
		tg_add_value(values, hello->random);
		break;
	case TG_TLS_VERSION:
		tg_put_byte(values, version_of(hello, from_client) >> 8);
		tg_put_byte(values, version_of(hello, from_client));
		tg_add_written(values);
		break;
	case TG_TLS_JA3:
		tg_add_value(values, ja3(hello, from_client, values));
		break;
	default:
		tg_put_hex(values, tg_transform(TG_TO_MD5, ja3(hello, from_client, values), values),
			   TG_LOWER_HEX, "");
		tg_add_written(values);
	}
}

static void get(struct tg_parsing *parsing, enum tg_field field, struct tg_values *values)
{
	const struct direction *own = (struct direction *)parsing->state + parsing->to_server;
	struct tg_view chain = body_of(&own->certificates);

	chain = vector(&chain, 3);
	if (field == TG_TLS_CERTIFICATES) {
		while (chain.len)
			tg_add_value(values, vector(&chain, 3));
	} else if (field > TG_TLS_CERTIFICATES) {
		if (chain.len && !tg_certificate_field(vector(&chain, 3), field, values))
			tg_count_unparsed(parsing);
	} else if (own->hello.len) {
		struct hello hello = split_hello(&own->hello, parsing->to_server);

		get_from_hello(&hello, parsing->to_server, field, values);
	}
}

static u32 message_size(const struct tg_bytes *message)
{
	if (message->len < MESSAGE_HEADER)
		return MESSAGE_HEADER;
	return MESSAGE_HEADER + number((struct tg_view){ message->data + 1, 3 });
}

/* Keeps the first hello and the first chain of certificates. */
static void finish_message(struct tg_parsing *parsing, struct direction *own)
{
	enum message_type type = own->current.data[0];
	struct tg_message *message = parsing->message;
	struct tg_bytes *place;

	if (type == (parsing->to_server ? CLIENT_HELLO : SERVER_HELLO) && !message->progress) {
		place = &own->hello;
		message->progress = TG_AFTER_START;
	} else if (type == CERTIFICATE && !own->certificates.len) {
		place = &own->certificates;
		message->progress = TG_AFTER_HEADERS;
	} else {
		own->current.len = 0;
		return;
	}
	*place = own->current;
	own->current = (struct tg_bytes){ 0 };
}

/* A handshake message may span records, and a record may hold several. */
static bool gather_messages(struct tg_parsing *parsing, struct direction *own, struct tg_view data)
{
	struct tg_bytes *current = &own->current;

	while (data.len) {
		if (!tg_append(&parsing->allocator, current,
			       tg_cut(&data, message_size(current) - current->len)) ||
		    message_size(current) > MAX_MESSAGE)
			return false;
		if (current->len == message_size(current))
			finish_message(parsing, own);
	}
	return true;
}

static enum tg_parsed parse(struct tg_parsing *parsing, struct tg_view *input)
{
	struct direction *own = (struct direction *)parsing->state + parsing->to_server;
	struct tg_view data;

	if (own->record_held < RECORD_HEADER) {
		data = tg_cut(input, RECORD_HEADER - own->record_held);
		memcpy(own->record + own->record_held, data.data, data.len);
		own->record_held += data.len;
		if (own->record_held < RECORD_HEADER)
			return TG_PARSED;
		if (own->record[0] < CHANGE_CIPHER_SPEC || own->record[0] > HEARTBEAT)
			return TG_MALFORMED;
		if (parsing->message->progress &&
		    (own->record[0] == CHANGE_CIPHER_SPEC || own->record[0] == APPLICATION_DATA))
			return TG_OPAQUE;
		own->record_left = tg_be16(own->record + 3);
	}
	data = tg_cut(input, own->record_left);
	own->record_left -= data.len;
	if (!own->record_left)
		own->record_held = 0;
	if (own->record[0] == HANDSHAKE && !gather_messages(parsing, own, data))
		return TG_MALFORMED;
	return TG_PARSED;
}

static void forget(struct tg_memory *memory, void *state, bool to_server)
{
	struct direction *own = (struct direction *)state + to_server;

	tg_bytes_free(memory, &own->current);
	tg_bytes_free(memory, &own->hello);
	tg_bytes_free(memory, &own->certificates);
}

const struct tg_protocol tg_tls = { 2 * sizeof(struct direction), parse, get, forget, NULL };
