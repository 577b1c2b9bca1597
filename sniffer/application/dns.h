/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What identifying a flow needs of the DNS parser. */
#pragma once

#include "bytes.h"

/* @start is the start of a message of @size bytes. TG_GAVE_UP says that it is too short to tell. */
enum tg_answer tg_dns_has_header(struct tg_view start, u32 size);
/* Whether it is a standard query with one well-formed question of the Internet class. */
enum tg_answer tg_dns_is_query(struct tg_view start, u32 size);
/* For a message that has a header. */
bool tg_dns_is_response(struct tg_view message);
