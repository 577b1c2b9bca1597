/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A request's target, split and normalised as Suricata's stock "IDS" personality does it. */
#pragma once

#include "values.h"

/* The host of an absolute URI, as it was written. Its data is NULL if there is none. */
struct tg_view tg_uri_host(struct tg_view uri, bool is_connect);
/* The host in HOST or HOST:PORT. */
struct tg_view tg_without_port(struct tg_view authority);
/* Writes the path, the query and the fragment, with escapes decoded and dot segments removed. */
void tg_put_normalised_uri(struct tg_values *values, struct tg_view uri);
