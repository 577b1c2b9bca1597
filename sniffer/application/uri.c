// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "uri.h"

#define REPLACEMENT '?'
#define FULLWIDTH_OFFSET 0xfee0 /* from ASCII to its fullwidth forms */

/* Cuts SCHEME://AUTHORITY off the URI, and returns the authority. */
static struct tg_view cut_authority(struct tg_view *uri)
{
	struct tg_view rest = *uri;

	if (tg_starts_with(rest, "/"))
		return (struct tg_view){ 0 };
	tg_cut_before(&rest, ":");
	if (!tg_cut(&rest, 1).len)
		return (struct tg_view){ 0 };
	*uri = rest;
	if (!tg_starts_with(rest, "//") || tg_starts_with(rest, "///"))
		return (struct tg_view){ 0 };
	tg_cut(uri, 2);
	return tg_cut_before(uri, "/?#");
}

struct tg_view tg_without_port(struct tg_view authority)
{
	struct tg_view host;

	authority = tg_trimmed(authority);
	if (!tg_starts_with(authority, "["))
		return tg_trimmed(tg_cut_before(&authority, ":/?#"));
	host = tg_cut_before(&authority, "]");
	host.len += tg_cut(&authority, 1).len;
	return host;
}

struct tg_view tg_uri_host(struct tg_view uri, bool is_connect)
{
	struct tg_view authority = is_connect ? uri : cut_authority(&uri), after_user;

	if (!authority.len)
		return (struct tg_view){ 0 };
	after_user = tg_after(authority, "@");
	return tg_without_port(after_user.data ? after_user : authority);
}

/* The ASCII byte that a Windows server would take a code point for. */
static u8 best_fit(u32 code)
{
	if (code < 0x100)
		return code;
	if (code > FULLWIDTH_OFFSET + ' ' && code <= FULLWIDTH_OFFSET + '~')
		return code - FULLWIDTH_OFFSET;
	if (code == 0x2044 || code == 0x2215)
		return '/';
	return code == 0x2216 ? '\\' : REPLACEMENT;
}

/* The number in @digits hex digits at @at, or -1. */
static int hex_number(struct tg_view text, u32 at, u32 digits)
{
	int value = 0;

	if (!tg_peek(text, at, digits))
		return -1;
	for (u32 i = at; i < at + digits; i++) {
		if (tg_hex_digit(text.data[i]) < 0)
			return -1;
		value = value << 4 | tg_hex_digit(text.data[i]);
	}
	return value;
}

/* Takes one byte, %XX or %uXXXX. The '%' of a broken escape stands for itself. */
static u8 next_decoded(struct tg_view *rest)
{
	u8 c = *tg_cut(rest, 1).data;
	bool wide;
	int code;

	if (c != '%')
		return c;
	wide = tg_starts_with(*rest, "u");
	code = wide ? hex_number(*rest, 1, 4) : hex_number(*rest, 0, 2);
	if (code < 0)
		return c;
	tg_cut(rest, wide ? 5 : 2);
	return best_fit(code);
}

/* Turns each UTF-8 sequence, overlong ones too, into one byte. Returns the new length. */
static u32 fold_utf8(u8 *path, u32 len)
{
	u32 out = 0;

	for (u32 at = 0; at < len;) {
		u8 first = path[at++];
		u32 more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
		u32 code = first & 0x3f >> more;

		if (first < 0xc0 || first > 0xf7) {
			path[out++] = first < 0x80 ? first : REPLACEMENT;
			continue;
		}
		for (; more && at < len && (path[at] & 0xc0) == 0x80; more--)
			code = code << 6 | (path[at++] & 0x3f);
		path[out++] = more ? REPLACEMENT : best_fit(code);
	}
	return out;
}

/* RFC 3986, 5.2.4, except that no slash is left where the last segment was "." or "..". */
static u32 remove_dot_segments(u8 *path, u32 len)
{
	struct tg_view rest = { path, len };
	bool after_dots = false;
	u32 out = 0;

	while (tg_starts_with(rest, "./") || tg_starts_with(rest, "../") || tg_equals(rest, ".") ||
	       tg_equals(rest, "..")) {
		tg_cut_before(&rest, "/");
		tg_cut(&rest, 1);
	}
	while (rest.len) {
		struct tg_view segment = tg_cut(&rest, 1);

		segment.len += tg_cut_before(&rest, "/").len;
		if (tg_equals(segment, "/..")) {
			while (out && path[--out] != '/')
				;
		} else if (!tg_equals(segment, "/.") &&
			   !(after_dots && !rest.len && tg_equals(segment, "/"))) {
			memmove(path + out, segment.data, segment.len);
			out += segment.len;
			after_dots = false;
			continue;
		}
		after_dots = true;
	}
	return out;
}

static void put_path(struct tg_values *values, struct tg_view path)
{
	u8 *start = values->bytes + values->end, last = 0;
	u32 first = values->end;

	while (path.len) {
		u8 c = next_decoded(&path);

		if (c == '\\')
			c = '/';
		if (c != '/' || last != '/')
			tg_put_byte(values, c);
		last = c;
	}
	values->end = first + remove_dot_segments(start, fold_utf8(start, values->end - first));
}

void tg_put_normalised_uri(struct tg_values *values, struct tg_view uri)
{
	struct tg_view query;

	cut_authority(&uri);
	put_path(values, tg_cut_before(&uri, "?#"));
	query = tg_cut_before(&uri, "#");
	while (query.len)
		tg_put_byte(values, next_decoded(&query));
	while (uri.len)
		tg_put_byte(values, next_decoded(&uri));
}
