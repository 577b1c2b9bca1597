/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Growing byte strings that count against the engine's memory budget, and views of bytes. */
#pragma once

#include "../core/job.h"

/* Allocates on behalf of one packet. */
struct tg_allocator {
	struct tg_job *job;
	bool exhausted; /* an allocation has failed, or the message has used up its work */
};

/* A zeroed one is empty. */
struct tg_bytes {
	u8 *data;
	u32 len, room;
};

/* Zeroed memory for tg_give(). It evicts idle flows if it has to, and may still return NULL. */
void *tg_allocate(struct tg_allocator *allocator, size_t size);
/* Makes room for @more bytes, which may move the data. */
bool tg_reserve(struct tg_allocator *allocator, struct tg_bytes *bytes, u32 more);
bool tg_append(struct tg_allocator *allocator, struct tg_bytes *bytes, struct tg_view more);
void tg_bytes_free(struct tg_memory *memory, struct tg_bytes *bytes);

#define TG_TEXT_VIEW(literal) ((struct tg_view){ (const u8 *)(literal), sizeof(literal) - 1 })

static inline struct tg_view tg_view_of(const struct tg_bytes *bytes)
{
	return (struct tg_view){ bytes->data ?: (const u8 *)"", bytes->len };
}

/* Cuts up to @len bytes off the front of *@rest. */
static inline struct tg_view tg_cut(struct tg_view *rest, u64 len)
{
	struct tg_view front = { rest->data, min_t(u64, len, rest->len) };

	rest->data += front.len;
	rest->len -= front.len;
	return front;
}

/* Cuts off all before the first of the bytes in @stops, or everything. */
struct tg_view tg_cut_before(struct tg_view *rest, const char *stops);
/* Cuts off all up to and including the first line feed, or everything. */
struct tg_view tg_cut_line(struct tg_view *rest);

static inline bool tg_is_space(u8 c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

struct tg_view tg_skip_spaces(struct tg_view view);
struct tg_view tg_trimmed(struct tg_view view);
/* These four ignore case. @lower is in lower case. */
bool tg_starts_with(struct tg_view view, const char *lower);
bool tg_equals(struct tg_view view, const char *lower);
/* What follows the first occurrence. Its data is NULL if there is none. */
struct tg_view tg_after(struct tg_view view, const char *lower);
/* Whether @lower occurs in the view, even with zero bytes between its letters. */
bool tg_mentions(struct tg_view view, const char *lower);
/* The value of a hexadecimal digit, or -1. */
int tg_hex_digit(u8 c);
