// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "transform.h"

#include <ctype.h>
#include <openssl/evp.h>

static void put_digest(struct tg_values *values, struct tg_view input, const EVP_MD *algorithm)
{
	u8 digest[EVP_MAX_MD_SIZE];
	unsigned int len;

	if (EVP_Digest(input.data, input.len, digest, &len, algorithm, NULL))
		tg_put(values, (struct tg_view){ digest, len });
	else
		values->overflowed = true;
}

static void put_url_decoded(struct tg_values *values, struct tg_view input)
{
	while (input.len) {
		u8 c = *tg_cut(&input, 1).data;
		u32 digits = 0;

		if (c != '%') {
			tg_put_byte(values, c == '+' ? ' ' : c);
			continue;
		}
		while (digits < 2 && digits < input.len && tg_hex_digit(input.data[digits]) >= 0)
			digits++;
		if (digits == 2) {
			tg_put_byte(values,
				    tg_hex_digit(input.data[0]) << 4 | tg_hex_digit(input.data[1]));
			tg_cut(&input, 2);
		} else {
			/* As in Suricata, the byte that spoils an escape is copied too. */
			tg_put_byte(values, c);
			tg_put(values, tg_cut(&input, digits + 1));
		}
	}
}

static void put_bytewise(struct tg_values *values, struct tg_view input,
			 enum tg_transform transform)
{
	bool in_name = true, after_space = false;

	for (u32 i = 0; i < input.len; i++) {
		u8 c = input.data[i];

		if (transform == TG_TO_LOWERCASE || (transform == TG_HEADER_LOWERCASE && in_name))
			tg_put_byte(values, tg_lower(c));
		else if (transform == TG_TO_UPPERCASE)
			tg_put_byte(values, toupper(c));
		else if (transform == TG_HEADER_LOWERCASE || !tg_is_space(c) ||
			 (transform == TG_COMPRESS_WHITESPACE && !after_space))
			tg_put_byte(values, c);
		in_name = in_name ? c != ':' : c == '\n';
		after_space = tg_is_space(c);
	}
}

struct tg_view tg_transform(enum tg_transform transform, struct tg_view input,
			    struct tg_values *values)
{
	switch (transform) {
	case TG_DOTPREFIX:
		tg_put_byte(values, '.');
		tg_put(values, input);
		break;
	case TG_URL_DECODE:
		put_url_decoded(values, input);
		break;
	case TG_TO_MD5:
		put_digest(values, input, EVP_md5());
		break;
	case TG_TO_SHA1:
		put_digest(values, input, EVP_sha1());
		break;
	case TG_TO_SHA256:
		put_digest(values, input, EVP_sha256());
		break;
	default:
		put_bytewise(values, input, transform);
	}
	return tg_take_written(values);
}

struct tg_view tg_decode_base64(struct tg_view input, u8 *out)
{
	u8 last[4] = { 'A', 'A', 'A', 'A' };
	u32 len = 0, whole;

	while (len < min_t(u32, input.len, TG_MAX_BASE64) &&
	       (isalnum(input.data[len]) || input.data[len] == '+' || input.data[len] == '/'))
		len++;
	/* OpenSSL takes only whole groups of four. */
	whole = len / 4 * 4;
	memcpy(last, input.data + whole, len - whole);
	EVP_DecodeBlock(out, input.data, whole);
	EVP_DecodeBlock(out + whole / 4 * 3, last, sizeof(last));
	return (struct tg_view){ out, len * 3 / 4 };
}
