/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* One HTTP/1 request or response: what is kept of it, and the fields that rules see in it. */
#pragma once

#include "body.h"

/* A zeroed one is empty. */
struct tg_http_message {
	struct tg_bytes head;	 /* the first line, the headers and the trailers, as they came */
	struct tg_bytes headers; /* an index of them, with folded lines and repeats joined */
	struct tg_bytes joined;	 /* the values that this changed */
	u32 first_line_len;	 /* with its end. 0 for a body that came without a head */
	struct tg_body body;
};

/* Either part may be missing, and then has NULL data. */
struct tg_first_line {
	struct tg_view method, uri;	/* of a request */
	struct tg_view status, message; /* of a response */
	struct tg_view protocol;
};

struct tg_first_line tg_http_first_line(const struct tg_http_message *message, bool is_request);
/* Indexes the head's lines from @from on. False if there are too many, or no memory. */
bool tg_http_index_headers(struct tg_parsing *parsing, struct tg_http_message *message, u32 from);
/* The header's value. Its data is NULL if there is no such header. */
struct tg_view tg_http_header(const struct tg_http_message *message, const char *lower_name);
void tg_http_field(const struct tg_http_message *message, bool is_request, enum tg_field field,
		   struct tg_values *values);
void tg_http_message_free(struct tg_memory *memory, struct tg_http_message *message);
