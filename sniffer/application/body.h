/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The start of an HTTP body, with its content codings undone. */
#pragma once

#include "protocol.h"

/* Suricata's stock request-body-limit and response-body-limit. */
#define TG_BODY_LIMIT (100u << 10)
#define TG_MAX_CODINGS 2

/* A zeroed one is empty and has no coding. */
struct tg_body {
	struct tg_bytes plain;
	struct tg_decoder *decoders[TG_MAX_CODINGS]; /* in the order in which the bytes meet them */
	u32 codings;
};

/* Takes the value of a Content-Encoding header. */
void tg_body_set_codings(struct tg_parsing *parsing, struct tg_body *body, struct tg_view codings);
/* Bytes past the limit, or after a fault in the coding, are left out. */
void tg_body_add(struct tg_parsing *parsing, struct tg_body *body, struct tg_view data);
void tg_body_free(struct tg_memory *memory, struct tg_body *body);
