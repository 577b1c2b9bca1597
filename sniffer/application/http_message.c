// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "http_message.h"
#include "transform.h"
#include "uri.h"

#define MAX_HEADERS 1024
#define MAX_JOINED (256u << 10)

struct header {
	struct tg_span name;  /* in the head */
	struct tg_span value; /* in the head, or among the joined values */
	u32 hash;	      /* of the name, in lower case */
	bool is_joined;
};

static struct header *headers_of(const struct tg_http_message *message, u32 *count)
{
	*count = message->headers.len / sizeof(struct header);
	return (struct header *)message->headers.data;
}

static struct tg_view name_of(const struct tg_http_message *message, const struct header *header)
{
	return (struct tg_view){ message->head.data + header->name.first, header->name.count };
}

static struct tg_view value_of(const struct tg_http_message *message, const struct header *header)
{
	const struct tg_bytes *place = header->is_joined ? &message->joined : &message->head;

	return (struct tg_view){ place->data + header->value.first, header->value.count };
}

static struct tg_span span_of(const struct tg_http_message *message, struct tg_view part)
{
	return (struct tg_span){ part.data - message->head.data, part.len };
}

static u32 hash_of(struct tg_view name)
{
	u32 hash = 0;

	for (u32 i = 0; i < name.len; i++)
		if (name.data[i])
			hash = hash * 33 + (name.data[i] | 0x20);
	return hash;
}

/* Some browsers skip zero bytes in a name. */
static bool is_same_name(struct tg_view a, struct tg_view b)
{
	for (u32 i = 0, j = 0;; i++, j++) {
		while (i < a.len && !a.data[i])
			i++;
		while (j < b.len && !b.data[j])
			j++;
		if (i == a.len || j == b.len)
			return i == a.len && j == b.len;
		if (tg_lower(a.data[i]) != tg_lower(b.data[j]))
			return false;
	}
}

static struct header *find(const struct tg_http_message *message, struct tg_view name, u32 hash)
{
	u32 count;
	struct header *header = headers_of(message, &count);

	for (; count; count--, header++)
		if (header->hash == hash && is_same_name(name_of(message, header), name))
			return header;
	return NULL;
}

struct tg_view tg_http_header(const struct tg_http_message *message, const char *lower_name)
{
	struct tg_view name = { (const u8 *)lower_name, strlen(lower_name) };
	const struct header *header = find(message, name, hash_of(name));

	return header ? value_of(message, header) : (struct tg_view){ 0 };
}

/* Appends @glue and @more to the header's value, which moves to the end of the joined values. */
static bool join(struct tg_parsing *parsing, struct tg_http_message *message, struct header *header,
		 struct tg_view glue, struct tg_view more)
{
	struct tg_bytes *joined = &message->joined;
	bool is_last =
		header->is_joined && header->value.first + header->value.count == joined->len;

	if (joined->len > MAX_JOINED ||
	    !tg_reserve(&parsing->allocator, joined, header->value.count + glue.len + more.len + 1))
		return false;
	if (!is_last) {
		u32 first = joined->len;

		tg_append(&parsing->allocator, joined, value_of(message, header));
		header->value.first = first;
		header->is_joined = true;
	}
	header->value.count += glue.len + more.len;
	return tg_append(&parsing->allocator, joined, glue) &&
	       tg_append(&parsing->allocator, joined, more);
}

/* Returns the header that a folded line would continue, or NULL on failure. */
static struct header *add_header(struct tg_parsing *parsing, struct tg_http_message *message,
				 struct tg_view line)
{
	struct tg_view rest = line, name = tg_trimmed(tg_cut_before(&rest, ":")), value;
	struct header added, *header;
	u32 count;

	/* A line without a colon is a value with an empty name. */
	if (!tg_cut(&rest, 1).len) {
		name.len = 0;
		rest = line;
	}
	value = tg_trimmed(rest);
	added = (struct header){ span_of(message, name), span_of(message, value), hash_of(name),
				 false };
	header = find(message, name, added.hash);
	if (header && !tg_equals(name, "content-length"))
		return join(parsing, message, header, TG_TEXT_VIEW(", "), value) ? header : NULL;
	if (header)
		return header;
	if (message->headers.len == MAX_HEADERS * sizeof(added) ||
	    !tg_append(&parsing->allocator, &message->headers,
		       (struct tg_view){ (const u8 *)&added, sizeof(added) }))
		return NULL;
	header = headers_of(message, &count);
	return header + count - 1;
}

/* Browsers take an indented line of a response for a header of its own if it looks like one. */
static bool is_folded(struct tg_view line, bool is_request)
{
	struct tg_view rest = tg_trimmed(line), name = tg_cut_before(&rest, ":");

	if (*line.data != ' ' && *line.data != '\t' && *line.data)
		return false;
	name = tg_trimmed(name);
	return is_request || !rest.len || !name.len || tg_after(name, " ").data;
}

/* Cuts off the next line, without its end. */
static struct tg_view cut_header_line(struct tg_view *rest, bool is_request)
{
	/* Browsers also end a line at a lone carriage return. */
	const char *ends = is_request ? "\n" : "\n\r";
	struct tg_view line = tg_cut_before(rest, ends), ahead;

	/* A name may be folded before its colon. */
	if (tg_trimmed(line).len && !memchr(line.data, ':', line.len)) {
		ahead = tg_skip_spaces(*rest);
		if (tg_starts_with(ahead, ":")) {
			tg_cut_before(&ahead, ends);
			line.len = ahead.data - line.data;
			*rest = ahead;
		}
	}
	tg_cut(rest, 1);
	return line;
}

bool tg_http_index_headers(struct tg_parsing *parsing, struct tg_http_message *message, u32 from)
{
	struct tg_view rest = tg_view_of(&message->head);
	struct header *last = NULL;

	tg_cut(&rest, from);
	while (rest.len) {
		struct tg_view line = cut_header_line(&rest, parsing->to_server);
		struct tg_view text = tg_trimmed(line);

		if (!text.len)
			continue;
		if (last && is_folded(line, parsing->to_server)) {
			struct tg_view more = line, glue = tg_cut(&more, 1);

			more.len = text.data + text.len - more.data;
			glue.len = last->value.count ? 1 : 0;
			if (!join(parsing, message, last, glue, glue.len ? more : text))
				return false;
		} else if (!(last = add_header(parsing, message, line))) {
			return false;
		}
	}
	return true;
}

static struct tg_view first_line(const struct tg_http_message *message, bool with_end)
{
	struct tg_view line = { message->head.data, message->first_line_len };

	while (!with_end && line.len &&
	       (line.data[line.len - 1] == '\n' || line.data[line.len - 1] == '\r'))
		line.len--;
	return line;
}

static struct tg_view cut_word(struct tg_view *rest)
{
	struct tg_view word;
	u32 len = 0;

	*rest = tg_skip_spaces(*rest);
	while (len < rest->len && !tg_is_space(rest->data[len]))
		len++;
	word = tg_cut(rest, len);
	return word.len ? word : (struct tg_view){ 0 };
}

struct tg_first_line tg_http_first_line(const struct tg_http_message *message, bool is_request)
{
	struct tg_view rest = first_line(message, false);
	struct tg_first_line parts = { 0 };
	u32 split;

	if (!rest.len)
		return parts;
	if (!is_request) {
		parts.protocol = cut_word(&rest);
		parts.status = cut_word(&rest);
		if (rest.len)
			parts.message = tg_skip_spaces(rest);
		return parts;
	}
	parts.method = cut_word(&rest);
	rest = tg_trimmed(rest);
	/* The protocol is the last word, so the URI may hold spaces. */
	for (split = rest.len; split && !tg_is_space(rest.data[split - 1]);)
		split--;
	if (rest.len)
		parts.uri = tg_trimmed(tg_cut(&rest, split ?: rest.len));
	if (rest.len)
		parts.protocol = rest;
	return parts;
}

static void put_header(const struct tg_http_message *message, const struct header *header,
		       struct tg_values *values)
{
	tg_put(values, name_of(message, header));
	tg_put_text(values, ": ");
	tg_put(values, value_of(message, header));
}

static const char *cookie_name(bool is_request)
{
	return is_request ? "cookie" : "set-cookie";
}

/* The fields that are made of all headers. */
static void get_headers(const struct tg_http_message *message, bool is_request, enum tg_field field,
			struct tg_values *values)
{
	u32 count;
	const struct header *headers = headers_of(message, &count);

	if (!count && field != TG_HTTP_START)
		return;
	if (field == TG_HTTP_START)
		tg_put(values, first_line(message, !is_request));
	if (field == TG_HTTP_START || field == TG_HTTP_HEADER_NAMES)
		tg_put_text(values, "\r\n");
	for (u32 i = 0; i < count; i++) {
		if (field == TG_HTTP_HEADERS &&
		    tg_equals(name_of(message, &headers[i]), cookie_name(is_request)))
			continue;
		if (field == TG_HTTP_HEADER_NAMES)
			tg_put(values, name_of(message, &headers[i]));
		else
			put_header(message, &headers[i], values);
		if (field == TG_HTTP_EACH_HEADER)
			tg_add_written(values);
		else
			tg_put_text(values, "\r\n");
	}
	if (count && (field == TG_HTTP_START || field == TG_HTTP_HEADER_NAMES))
		tg_put_text(values, "\r\n");
	if (field != TG_HTTP_EACH_HEADER)
		tg_add_written(values);
}

/* The URI's host counts before the Host header. */
static void get_host(const struct tg_http_message *message, bool raw, struct tg_values *values)
{
	struct tg_first_line line = tg_http_first_line(message, true);
	struct tg_view host = { 0 };

	if (line.uri.data)
		host = tg_uri_host(line.uri, tg_equals(line.method, "connect"));
	while (!raw && host.len && host.data[host.len - 1] == '.')
		host.len--;
	if (!host.len) {
		host = tg_http_header(message, "host");
		if (host.data && !raw)
			host = tg_without_port(host);
	}
	if (host.data)
		tg_add_value(values, raw ? host : tg_transform(TG_TO_LOWERCASE, host, values));
}

/* The parts of a multipart form that have a file name. The last may be incomplete. */
static void get_uploads(struct tg_view rest, struct tg_view boundary, struct tg_values *values)
{
	struct tg_view delimiter;

	tg_put_text(values, "\n--");
	tg_put(values, boundary);
	delimiter = tg_take_written(values);
	while (rest.len && !values->overflowed) {
		const u8 *end = memmem(rest.data, rest.len, delimiter.data, delimiter.len);
		struct tg_view part = tg_cut(&rest, end ? end - rest.data : rest.len), line;
		bool is_file = false;

		tg_cut(&rest, delimiter.len);
		if (end && part.len && end[-1] == '\r')
			part.len--;
		tg_cut_line(&part); /* what is left of the delimiter's line */
		while ((line = tg_trimmed(tg_cut_line(&part))).len)
			is_file |= tg_starts_with(line, "content-disposition") &&
				   tg_after(line, "filename=").data;
		if (is_file && part.len)
			tg_add_value(values, part);
	}
}

/* A response's body is a file. So is that of a PUT or a POST, unless it is a multipart form. */
static void get_files(const struct tg_http_message *message, bool is_request,
		      struct tg_values *values)
{
	struct tg_view body = tg_view_of(&message->body.plain), method, boundary = { 0 };

	if (is_request) {
		struct tg_view type = tg_http_header(message, "content-type");

		method = tg_http_first_line(message, true).method;
		if (!tg_equals(method, "post") && !tg_equals(method, "put"))
			return;
		if (tg_equals(method, "post") && type.data)
			boundary = tg_after(type, "boundary=");
	}
	if (!boundary.len) {
		tg_add_value(values, body);
		return;
	}
	if (tg_starts_with(boundary, "\""))
		tg_cut(&boundary, 1);
	get_uploads(body, tg_cut_before(&boundary, "\";"), values);
}

static struct tg_view plain_field(const struct tg_http_message *message, bool is_request,
				  enum tg_field field)
{
	static const char *const header_names[TG_FIELDS] = {
		[TG_HTTP_USER_AGENT] = "user-agent",
		[TG_HTTP_ACCEPT] = "accept",
		[TG_HTTP_ACCEPT_ENCODING] = "accept-encoding",
		[TG_HTTP_ACCEPT_LANGUAGE] = "accept-language",
		[TG_HTTP_CONNECTION] = "connection",
		[TG_HTTP_CONTENT_LENGTH] = "content-length",
		[TG_HTTP_CONTENT_TYPE] = "content-type",
		[TG_HTTP_LOCATION] = "location",
		[TG_HTTP_REFERER] = "referer",
		[TG_HTTP_SERVER] = "server",
	};
	struct tg_view head = tg_view_of(&message->head);

	switch (field) {
	case TG_HTTP_START_LINE:
		/* Suricata 8 leaves a response's line end in, here and in http.start. */
		return first_line(message, !is_request);
	case TG_HTTP_METHOD:
		return tg_http_first_line(message, is_request).method;
	case TG_HTTP_RAW_URI:
		return tg_http_first_line(message, is_request).uri;
	case TG_HTTP_PROTOCOL:
		return tg_http_first_line(message, is_request).protocol;
	case TG_HTTP_STATUS_CODE:
		return tg_http_first_line(message, is_request).status;
	case TG_HTTP_STATUS_MESSAGE:
		return tg_http_first_line(message, is_request).message;
	case TG_HTTP_RAW_HEADERS:
		tg_cut(&head, message->first_line_len);
		return head;
	default:
		return tg_http_header(message, header_names[field]);
	}
}

static void get_uri(const struct tg_http_message *message, struct tg_values *values)
{
	struct tg_first_line line = tg_http_first_line(message, true);
	struct tg_view uri;

	if (!line.uri.data || tg_equals(line.method, "connect"))
		return;
	tg_put_normalised_uri(values, line.uri);
	uri = tg_take_written(values);
	if (uri.len)
		tg_add_value(values, uri);
}

void tg_http_field(const struct tg_http_message *message, bool is_request, enum tg_field field,
		   struct tg_values *values)
{

	bool of_body = field == TG_HTTP_BODY || field == TG_HTTP_FILE;

	if (of_body ? !message->body.plain.len : !message->first_line_len)
		return;
	switch (field) {
	case TG_HTTP_URI:
		get_uri(message, values);
		break;
	case TG_HTTP_HEADERS:
	case TG_HTTP_HEADER_NAMES:
	case TG_HTTP_EACH_HEADER:
	case TG_HTTP_START:
		get_headers(message, is_request, field, values);
		break;
	case TG_HTTP_HOST:
	case TG_HTTP_RAW_HOST:
		get_host(message, field == TG_HTTP_RAW_HOST, values);
		break;
	case TG_HTTP_COOKIE:
		tg_add_value(values, tg_http_header(message, cookie_name(is_request)));
		break;
	case TG_HTTP_BODY:
		tg_add_value(values, tg_view_of(&message->body.plain));
		break;
	case TG_HTTP_FILE:
		get_files(message, is_request, values);
		break;
	default:
		tg_add_value(values, plain_field(message, is_request, field));
	}
}

void tg_http_message_free(struct tg_memory *memory, struct tg_http_message *message)
{
	tg_bytes_free(memory, &message->head);
	tg_bytes_free(memory, &message->headers);
	tg_bytes_free(memory, &message->joined);
	tg_body_free(memory, &message->body);
	message->first_line_len = 0;
}
