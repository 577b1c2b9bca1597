/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The keywords that change a buffer before it is matched, and the codecs that rules need. */
#pragma once

#include "values.h"

/* The result is written to @values, but not added to them. */
struct tg_view tg_transform(enum tg_transform transform, struct tg_view input,
			    struct tg_values *values);

#define TG_MAX_BASE64 65532
/* Decodes up to the first byte that is not base64. @out needs TG_MAX_BASE64 bytes. */
struct tg_view tg_decode_base64(struct tg_view input, u8 *out);
