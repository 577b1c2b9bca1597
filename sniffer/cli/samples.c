// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Payloads to time the engine on. They are made of pieces, and none of them matches a rule. */
#include "bench.h"

#define MAX_PIECE 256
#define BLOCK TG_SEGMENT
#define TRIES 20
#define FILLER '~'

/* Writes one piece and returns its length. */
typedef u32 maker(u8 *piece, struct tg_connection *c);

static u32 random_bytes(u8 *piece, struct tg_connection *c)
{
	for (int i = 0; i < MAX_PIECE; i++)
		piece[i] = random();
	return MAX_PIECE;
}

/* Words with roughly English's letter frequencies. */
static u32 text(u8 *piece, struct tg_connection *c)
{
	static const char letters[] =
		"                  eeeeeeeeeettttttttaaaaaaaooooooiiiiiinnnnnnssssshhhhh"
		"rrrrrdddlllccuummwwffggyyppbvk,.\n";

	for (int i = 0; i < MAX_PIECE; i++)
		piece[i] = letters[random() % (sizeof(letters) - 1)];
	return MAX_PIECE;
}

static u32 http(u8 *piece, struct tg_connection *c)
{
	long item = random();

	return snprintf((char *)piece, MAX_PIECE,
			"GET /shop/item/%ld?page=%ld HTTP/1.1\r\nHost: www.example.org\r\n"
			"User-Agent: Mozilla/5.0 (X11; Linux x86_64)\r\nAccept: text/html,*/*\r\n"
			"Accept-Encoding: gzip, deflate\r\nCookie: session=%lx\r\n\r\n",
			item, item % 100, random());
}

static u32 zeros(u8 *piece, struct tg_connection *c)
{
	memset(piece, 0, MAX_PIECE);
	return MAX_PIECE;
}

/* One of the rules' own literals, of at most @longest bytes if a few draws find one. */
static u32 draw_literal(u8 *piece, struct tg_connection *c, u32 longest)
{
	const struct tg_image *image = c->image;
	u32 count = image->payload.literals.count;
	struct tg_span span = { 0, ~0u };

	if (!count)
		return random_bytes(piece, c);
	for (int i = 0; i < 100 && span.count > longest; i++)
		span = tg_item(image, TG_LITERALS, struct tg_literal, random() % count)->text;
	memcpy(piece, tg_item(image, TG_BYTES, u8, span.first), span.count);
	return span.count;
}

static u32 near_miss(u8 *piece, struct tg_connection *c)
{
	u32 len = draw_literal(piece, c, TG_MAX_LITERAL);

	piece[random() & 1 ? 0 : len - 1] ^= 0x80;
	return len;
}

/* A literal whose rule needs more to match. If it matches alone, its first byte is changed. */
static u32 decoy_within(u8 *piece, struct tg_connection *c, u32 longest)
{
	u32 len = draw_literal(piece, c, longest);

	if (!tg_is_harmless(c, piece, len))
		piece[0] ^= 0x80;
	return len;
}

static u32 decoy(u8 *piece, struct tg_connection *c)
{
	return decoy_within(piece, c, TG_MAX_LITERAL);
}

static u32 short_decoy(u8 *piece, struct tg_connection *c)
{
	return decoy_within(piece, c, 2 * TG_GRAM);
}

/* Draws each block again until it matches no rule, both alone and after the block before it. */
static u8 *assemble(struct tg_connection *c, maker *make, u32 different_blocks)
{
	u8 *sample = memset(tg_must(malloc(TG_SAMPLE + MAX_PIECE)), FILLER, TG_SAMPLE);
	/* The filler at the end keeps a match from forming where the sample repeats. */
	u32 period = different_blocks * BLOCK, end = period - TG_MAX_LITERAL;

	srandom(1);
	for (u32 at = 0, next; at < end; at = next) {
		u32 history = min_t(u32, at, TG_CHUNK);
		int tries = 0;

		do {
			for (next = at; next < at + BLOCK && next < end;)
				next += make(sample + next, c);
			memset(sample + end, FILLER, TG_MAX_LITERAL);
			if (++tries > TRIES)
				memset(sample + at, FILLER, next - at);
		} while (tries <= TRIES &&
			 (!tg_is_harmless(c, sample + at, next - at) ||
			  !tg_is_harmless(c, sample + at - history, history + next - at)));
	}
	for (u32 at = period; at < TG_SAMPLE; at += period)
		memcpy(sample + at, sample, period);
	return sample;
}

/* The slowest of several kinds of hard payload, on this engine and these rules. */
static u8 *worst(struct tg_connection *c)
{
	static maker *const kinds[] = { near_miss, decoy, short_decoy, zeros, text };
	u8 *slowest = NULL;
	double least = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		u8 *sample = assemble(c, kinds[i], TG_SAMPLE / BLOCK / 8);
		double speed = tg_speed(c, sample, TG_GSO_PAYLOAD, 0.02);
		bool slower = !slowest || speed < least;

		free(slower ? slowest : sample);
		if (slower) {
			slowest = sample;
			least = speed;
		}
	}
	return slowest;
}

const char *const tg_sample_names[] = { "random",    "text",  "http", "zeros",
					"near-miss", "worst", NULL };

u8 *tg_make_sample(struct tg_connection *c, const char *name)
{
	static maker *const makers[] = { random_bytes, text, http, zeros, near_miss, NULL };

	for (size_t i = 0; tg_sample_names[i]; i++)
		if (!strcmp(name, tg_sample_names[i]))
			return makers[i] ? assemble(c, makers[i], TG_SAMPLE / BLOCK) : worst(c);
	tg_die(TG_EXIT_USAGE,
	       "no payload is called '%s'. Try random, text, http, zeros, near-miss or worst",
	       name);
}
