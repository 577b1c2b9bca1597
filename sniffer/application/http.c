// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Finds where HTTP/1 messages and their bodies start and end. Rules are written for malware and
 * attacks, which break the protocol at will, so this takes whatever a lax peer would. A validating
 * parser such as llhttp stops at an unknown method or at a space in the URI.
 */
#include "http_message.h"

#include <ctype.h>

#define MAX_HEAD (64u << 10)
#define MAX_PIPELINED 512

enum phase {
	FIRST_LINE,
	HEADERS,
	SIZED_BODY,
	OPEN_BODY, /* which runs until the connection closes */
	CHUNK_SIZE,
	CHUNK_EXTENSION,
	CHUNK_DATA,
	CHUNK_END,
	TRAILERS,
	STRAY_LINE, /* that starts no message, and is taken as a body without a head */
};

enum request_kind {
	ORDINARY,
	HEAD,
	CONNECT,
};

struct direction {
	struct tg_http_message message;
	enum phase phase;
	u32 line_start;	 /* in the head, of the line that is being read */
	u32 block_start; /* of the headers or the trailers */
	u64 left;	 /* of the body or the chunk */
	bool has_digits; /* in the chunk's size */
};

struct http {
	struct direction directions[2];
	/* What follows a response's head depends on its request. */
	u32 requests, responses;
	u8 kinds[MAX_PIPELINED / 4];
	bool upgraded;
};

static void note_request(struct http *http, enum request_kind kind)
{
	u32 place = http->requests++ % MAX_PIPELINED, shift = place % 4 * 2;

	http->kinds[place / 4] = (http->kinds[place / 4] & ~(3 << shift)) | kind << shift;
}

static enum request_kind answer_request(struct http *http)
{
	u32 waiting = http->requests - http->responses, place = http->responses % MAX_PIPELINED;

	if (!waiting)
		return ORDINARY;
	http->responses++;
	return waiting > MAX_PIPELINED ? ORDINARY : http->kinds[place / 4] >> place % 4 * 2 & 3;
}

/* The first number in the text, whatever surrounds it. False if there is none, or it is too big. */
static bool first_number(struct tg_view text, u64 *value)
{
	while (text.len && !isdigit(*text.data))
		tg_cut(&text, 1);
	*value = 0;
	for (u32 i = 0; i < text.len && isdigit(text.data[i]); i++)
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, text.data[i] - '0', value))
			return false;
	return text.len;
}

static enum tg_parsed finish(struct tg_parsing *parsing)
{
	parsing->message->progress = TG_FINISHED;
	return TG_PARSED;
}

static enum tg_parsed start_body(struct tg_parsing *parsing, struct direction *own, bool expected)
{
	struct tg_view length = tg_http_header(&own->message, "content-length");
	struct tg_view transfer = tg_http_header(&own->message, "transfer-encoding");
	struct tg_view codings = tg_http_header(&own->message, "content-encoding");

	if (tg_mentions(transfer, "chunked")) {
		own->phase = CHUNK_SIZE;
	} else if (length.data) {
		if (!first_number(length, &own->left))
			return TG_MALFORMED;
		if (!own->left)
			return finish(parsing);
		own->phase = SIZED_BODY;
	} else if (expected) {
		own->phase = OPEN_BODY;
	} else {
		return finish(parsing);
	}
	parsing->message->progress = TG_IN_BODY;
	if (codings.data)
		tg_body_set_codings(parsing, &own->message.body, codings);
	return TG_PARSED;
}

static enum tg_parsed after_response_head(struct tg_parsing *parsing, struct direction *own)
{
	struct http *http = parsing->state;
	enum request_kind kind;
	u64 status;

	first_number(tg_http_first_line(&own->message, false).status, &status);
	if (status == 101 && tg_http_header(&own->message, "upgrade").data) {
		http->upgraded = true;
		return TG_MALFORMED;
	}
	if (status / 100 == 1)
		return start_body(parsing, own, false);
	kind = answer_request(http);
	if (kind == CONNECT && status / 100 == 2)
		return TG_TUNNELLED;
	if (kind == HEAD)
		return finish(parsing);
	return start_body(parsing, own, status != 204 && status != 304);
}

/* Moves input to the head, up to the end of a line. That line is *@line, once it is whole. */
static bool read_line(struct tg_parsing *parsing, struct direction *own, struct tg_view *input,
		      struct tg_view *line)
{
	struct tg_bytes *head = &own->message.head;

	if (!tg_append(&parsing->allocator, head, tg_cut_line(input)))
		return false;
	*line = (struct tg_view){ head->data + own->line_start, head->len - own->line_start };
	if (head->data[head->len - 1] != '\n')
		return false;
	own->line_start = head->len;
	return true;
}

/* Whether @line, which may be incomplete, can be the first line of a message. */
static bool starts_message(struct tg_view line, bool is_request)
{
	struct tg_view protocol = TG_TEXT_VIEW("http");
	u32 len = 0;

	while (!is_request && line.len && !*line.data)
		tg_cut(&line, 1);
	line = tg_skip_spaces(line);
	if (!is_request)
		return !strncasecmp((const char *)line.data, (const char *)protocol.data,
				    min_t(u32, line.len, protocol.len));
	if (!line.len || line.data[line.len - 1] != '\n' || tg_after(line, "http/").data)
		return true;
	while (isgraph(line.data[len]))
		len++;
	return tg_is_space(line.data[len]);
}

static void add_stray(struct tg_parsing *parsing, struct direction *own, struct tg_view bytes)
{
	if (!parsing->message->progress)
		tg_count_unparsed(parsing);
	parsing->message->progress = TG_IN_BODY;
	tg_body_add(parsing, &own->message.body, bytes);
	own->phase = bytes.data[bytes.len - 1] == '\n' ? FIRST_LINE : STRAY_LINE;
}

/* A lone carriage return ends a response's first line too, and headers follow it. */
static u32 first_line_len(const struct tg_parsing *parsing, const struct direction *own)
{
	struct tg_view head = tg_view_of(&own->message.head), rest = tg_skip_spaces(head);

	tg_cut_before(&rest, "\r");
	return parsing->to_server || rest.len <= 2 ? head.len : head.len - rest.len + 1;
}

static enum tg_parsed after_first_line(struct tg_parsing *parsing, struct direction *own)
{
	struct tg_first_line parts;

	own->block_start = own->message.first_line_len = first_line_len(parsing, own);
	own->phase = HEADERS;
	parsing->message->progress = TG_AFTER_START;
	if (!parsing->to_server)
		return TG_PARSED;
	parts = tg_http_first_line(&own->message, true);
	if (tg_equals(parts.method, "pri") && tg_equals(parts.protocol, "http/2.0")) {
		((struct http *)parsing->state)->upgraded = true;
		return TG_MALFORMED;
	}
	note_request(parsing->state, tg_equals(parts.method, "head")	  ? HEAD
				     : tg_equals(parts.method, "connect") ? CONNECT
									  : ORDINARY);
	return TG_PARSED;
}

static enum tg_parsed parse_first_line(struct tg_parsing *parsing, struct direction *own,
				       struct tg_view *input)
{
	struct tg_view line = { 0 };
	bool whole;

	/* Stray lines make one message, which ends where a real one may start. */
	if (parsing->message->progress) {
		struct tg_view ahead = *input;

		line = tg_cut_line(&ahead);
		if (tg_trimmed(line).len && starts_message(line, parsing->to_server))
			return finish(parsing);
		add_stray(parsing, own, tg_cut_line(input));
		return TG_PARSED;
	}
	whole = read_line(parsing, own, input, &line);
	if (!line.data)
		return TG_MALFORMED;
	if (!starts_message(line, parsing->to_server))
		add_stray(parsing, own, line);
	else if (!whole)
		return TG_PARSED;
	else if (tg_trimmed(line).len)
		return after_first_line(parsing, own);
	own->message.head.len = own->line_start = 0;
	return TG_PARSED;
}

static bool is_empty(struct tg_view line)
{
	return tg_equals(line, "\n") || tg_equals(line, "\r\n");
}

/* Some browsers take these for an empty line. @line lies in the head, after another line. */
static bool passes_for_empty(struct tg_view line)
{
	return tg_equals(line, " \n") || tg_equals(line, "\t\n") ||
	       (tg_equals(line, "\r\r\n") && line.data[-2] != '\r');
}

static enum tg_parsed parse_headers(struct tg_parsing *parsing, struct direction *own,
				    struct tg_view *input)
{
	struct tg_view line;

	do {
		if (!input->len || own->message.head.len > MAX_HEAD ||
		    !read_line(parsing, own, input, &line))
			return TG_PARSED;
	} while (!is_empty(line) && (parsing->to_server || !passes_for_empty(line)));
	/* If the head's last line only passed for empty, skip a real empty line after it. */
	if (!is_empty(line)) {
		struct tg_view ahead = *input;

		if (is_empty(tg_cut_line(&ahead)))
			*input = ahead;
	}
	if (!tg_http_index_headers(parsing, &own->message, own->block_start))
		return TG_MALFORMED;
	if (own->phase == TRAILERS) {
		parsing->message->extended = own->line_start - own->block_start > line.len;
		if (!parsing->message->extended)
			own->message.head.len = own->block_start;
		return finish(parsing);
	}
	parsing->message->progress = TG_AFTER_HEADERS;
	if (parsing->to_server)
		return start_body(parsing, own, false);
	return after_response_head(parsing, own);
}

static enum tg_parsed parse_chunk_size(struct tg_parsing *parsing, struct direction *own,
				       struct tg_view *input)
{
	int digit = tg_hex_digit(*input->data);

	if (digit >= 0) {
		if (own->left >> 56)
			return TG_MALFORMED;
		own->left = own->left << 4 | digit;
		own->has_digits = true;
	} else if (own->has_digits) {
		own->phase = CHUNK_EXTENSION;
		return TG_PARSED;
	} else if (!tg_is_space(*input->data)) {
		/* Some clients then take the rest as it comes. */
		tg_count_unparsed(parsing);
		own->phase = OPEN_BODY;
		return TG_PARSED;
	}
	tg_cut(input, 1);
	return TG_PARSED;
}

/* Skips input up to the end of a line, and says whether that was reached. */
static bool skip_line(struct tg_view *input)
{
	struct tg_view skipped = tg_cut_line(input);

	return skipped.data[skipped.len - 1] == '\n';
}

static enum tg_parsed parse_data(struct tg_parsing *parsing, struct direction *own,
				 struct tg_view *input)
{
	struct tg_view data = tg_cut(input, own->left);

	tg_body_add(parsing, &own->message.body, data);
	own->left -= data.len;
	if (own->left)
		return TG_PARSED;
	if (own->phase == CHUNK_DATA)
		own->phase = CHUNK_END;
	else if (!parsing->to_server && input->len)
		own->phase = FIRST_LINE; /* unless a response starts there, more of the body does */
	else
		return finish(parsing);
	return TG_PARSED;
}

static enum tg_parsed parse(struct tg_parsing *parsing, struct tg_view *input)
{
	struct http *http = parsing->state;
	struct direction *own = &http->directions[parsing->to_server];

	if (http->upgraded)
		return TG_OPAQUE;
	if (own->message.head.len > MAX_HEAD)
		return TG_MALFORMED;
	switch (own->phase) {
	case FIRST_LINE:
		return parse_first_line(parsing, own, input);
	case HEADERS:
	case TRAILERS:
		return parse_headers(parsing, own, input);
	case SIZED_BODY:
	case CHUNK_DATA:
		return parse_data(parsing, own, input);
	case OPEN_BODY:
		tg_body_add(parsing, &own->message.body, tg_cut(input, input->len));
		break;
	case CHUNK_SIZE:
		return parse_chunk_size(parsing, own, input);
	case CHUNK_EXTENSION:
		if (skip_line(input))
			own->phase = own->left ? CHUNK_DATA : TRAILERS;
		own->block_start = own->message.head.len;
		break;
	case CHUNK_END:
		if (skip_line(input))
			own->phase = CHUNK_SIZE;
		own->has_digits = false;
		break;
	case STRAY_LINE:
		add_stray(parsing, own, tg_cut_line(input));
		break;
	}
	return TG_PARSED;
}

/* A body may run until its sender closes, and a browser uses a head that is cut short. */
static void end(struct tg_parsing *parsing)
{
	struct direction *own = &((struct http *)parsing->state)->directions[parsing->to_server];

	if (own->phase == HEADERS)
		tg_http_index_headers(parsing, &own->message, own->block_start);
	if (parsing->message->progress)
		finish(parsing);
}

static void get(struct tg_parsing *parsing, enum tg_field field, struct tg_values *values)
{
	const struct http *http = parsing->state;

	tg_http_field(&http->directions[parsing->to_server].message, parsing->to_server, field,
		      values);
}

static void forget(struct tg_memory *memory, void *state, bool to_server)
{
	struct direction *own = &((struct http *)state)->directions[to_server];

	tg_http_message_free(memory, &own->message);
	*own = (struct direction){ 0 };
}

const struct tg_protocol tg_http = { sizeof(struct http), parse, get, forget, end };
