// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "bytes.h"
#include "../core/search.h"

#define SMALLEST 256

void *tg_allocate(struct tg_allocator *allocator, size_t size)
{
	struct tg_job *job = allocator->job;
	void *item;

	while (!(item = tg_take(&job->thread->memory, size)))
		if (!tg_flow_evict(job->shard, job->thread)) {
			allocator->exhausted = true;
			break;
		}
	return item;
}

bool tg_reserve(struct tg_allocator *allocator, struct tg_bytes *bytes, u32 more)
{
	u32 room = max_t(u32, bytes->len + more, max_t(u32, 2 * bytes->room, SMALLEST));
	u8 *data;

	if (bytes->len + more <= bytes->room)
		return true;
	data = tg_allocate(allocator, room);
	if (!data)
		return false;
	if (bytes->len)
		memcpy(data, bytes->data, bytes->len);
	tg_give(&allocator->job->thread->memory, bytes->data, bytes->room);
	bytes->data = data;
	bytes->room = room;
	return true;
}

bool tg_append(struct tg_allocator *allocator, struct tg_bytes *bytes, struct tg_view more)
{
	if (!more.len)
		return true;
	if (!tg_reserve(allocator, bytes, more.len))
		return false;
	memcpy(bytes->data + bytes->len, more.data, more.len);
	bytes->len += more.len;
	return true;
}

void tg_bytes_free(struct tg_memory *memory, struct tg_bytes *bytes)
{
	tg_give(memory, bytes->data, bytes->room);
	*bytes = (struct tg_bytes){ 0 };
}

struct tg_view tg_cut_before(struct tg_view *rest, const char *stops)
{
	u32 len = rest->len;

	for (; *stops; stops++) {
		const u8 *stop = memchr(rest->data, *stops, len);

		if (stop)
			len = stop - rest->data;
	}
	return tg_cut(rest, len);
}

struct tg_view tg_cut_line(struct tg_view *rest)
{
	struct tg_view line = tg_cut_before(rest, "\n");

	line.len += tg_cut(rest, 1).len;
	return line;
}

struct tg_view tg_skip_spaces(struct tg_view view)
{
	while (view.len && tg_is_space(*view.data))
		tg_cut(&view, 1);
	return view;
}

struct tg_view tg_trimmed(struct tg_view view)
{
	while (view.len && tg_is_space(view.data[view.len - 1]))
		view.len--;
	return tg_skip_spaces(view);
}

bool tg_starts_with(struct tg_view view, const char *lower)
{
	for (u32 i = 0; lower[i]; i++)
		if (i == view.len || tg_lower(view.data[i]) != (u8)lower[i])
			return false;
	return true;
}

bool tg_equals(struct tg_view view, const char *lower)
{
	return tg_starts_with(view, lower) && view.len == strlen(lower);
}

struct tg_view tg_after(struct tg_view view, const char *lower)
{
	const u8 *found = tg_find(view.data, view.len, (const u8 *)lower, strlen(lower), true);

	if (!found)
		return (struct tg_view){ 0 };
	tg_cut(&view, found - view.data + strlen(lower));
	return view;
}

bool tg_mentions(struct tg_view view, const char *lower)
{
	for (u32 start = 0; start < view.len; start++) {
		const char *wanted = lower;

		if (tg_lower(view.data[start]) != (u8)*lower)
			continue;
		for (u32 at = start; *wanted && at < view.len; at++)
			if (tg_lower(view.data[at]) == (u8)*wanted)
				wanted++;
			else if (view.data[at])
				break;
		if (!*wanted)
			return true;
	}
	return false;
}

int tg_hex_digit(u8 c)
{
	c = tg_lower(c);
	if (c >= '0' && c <= '9')
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}
