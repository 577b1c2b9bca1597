// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "body.h"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <zlib.h>

/* The most input that one decoder takes, however little output it gives. */
#define MAX_ENCODED (1u << 20)
/* Enough for Brotli's usual window of 4 MiB. */
#define MAX_ALLOCATION (5u << 20)
#define STEP 4096
#define GZIP_FLAGS_AT 3
#define GZIP_KNOWN_FLAGS 0x1f
#define GZIP_WINDOW (MAX_WBITS + 16)

enum coding {
	DEFLATE, /* in a gzip or zlib wrapper or in none, whatever the header says */
	BROTLI,
	IDENTITY,
	ENDED,
};

struct tg_decoder {
	enum coding coding;
	/* The input is kept until there is output, since Content-Encoding may be wrong. */
	struct tg_bytes held;
	u32 taken;
	bool started, produced;
	struct tg_memory *memory;
	struct tg_allocator *allocator;
	z_stream zlib;
	BrotliDecoderState *brotli;
};

/* The libraries do not say how much they free, so each block starts with its size. */
static void *allocate(void *context, size_t size)
{
	struct tg_decoder *decoder = context;
	max_align_t *block = NULL;

	if (size <= MAX_ALLOCATION)
		block = tg_allocate(decoder->allocator, size + sizeof(*block));
	if (!block)
		return NULL;
	*(size_t *)block = size + sizeof(*block);
	return block + 1;
}

static void *allocate_items(void *context, uInt items, uInt size)
{
	return allocate(context, (size_t)items * size);
}

static void deallocate(void *context, void *item)
{
	max_align_t *block = item;

	if (block)
		tg_give(((struct tg_decoder *)context)->memory, block - 1, *(size_t *)(block - 1));
}

static int window_bits(const u8 *start)
{
	if (tg_be16(start) == 0x1f8b)
		return GZIP_WINDOW;
	return (start[0] & 0x8f) == Z_DEFLATED && tg_be16(start) % 31 == 0 ? MAX_WBITS : -MAX_WBITS;
}

/* Text that is falsely said to be compressed may inflate to a few bytes before the fault shows. */
static bool inflates(struct tg_decoder *decoder)
{
	z_stream *zlib = &decoder->zlib;
	u8 out[STEP];

	zlib->next_in = decoder->held.data;
	zlib->avail_in = decoder->held.len;
	zlib->next_out = out;
	zlib->avail_out = sizeof(out);
	return inflate(zlib, Z_SYNC_FLUSH) != Z_DATA_ERROR && inflateReset(zlib) == Z_OK;
}

/* Browsers ignore checksums and gzip's reserved flags, so this does too. */
static bool start(struct tg_decoder *decoder)
{
	int bits = window_bits(decoder->held.data);

	decoder->started = true;
	if (decoder->coding == BROTLI)
		return (decoder->brotli =
				BrotliDecoderCreateInstance(allocate, deallocate, decoder));
	if (bits == GZIP_WINDOW)
		decoder->held.data[GZIP_FLAGS_AT] &= GZIP_KNOWN_FLAGS;
	decoder->zlib =
		(z_stream){ .zalloc = allocate_items, .zfree = deallocate, .opaque = decoder };
	return inflateInit2(&decoder->zlib, bits) == Z_OK &&
	       inflateValidate(&decoder->zlib, false) == Z_OK && (bits > 0 || inflates(decoder));
}

static void stop(struct tg_decoder *decoder, enum coding from_now_on)
{
	inflateEnd(&decoder->zlib);
	BrotliDecoderDestroyInstance(decoder->brotli);
	decoder->brotli = NULL;
	decoder->coding = from_now_on;
}

/* Fills up to STEP bytes of @out and sets *@len. False on a fault. */
static bool decode_step(struct tg_decoder *decoder, struct tg_view *input, u8 *out, u32 *len)
{
	size_t in_left = input->len, out_left = STEP;
	const u8 *in = input->data;
	z_stream *zlib = &decoder->zlib;
	bool sound;

	if (decoder->coding == BROTLI) {
		BrotliDecoderResult result = BrotliDecoderDecompressStream(
			decoder->brotli, &in_left, &in, &out_left, &out, NULL);

		sound = result != BROTLI_DECODER_RESULT_ERROR &&
			(result != BROTLI_DECODER_RESULT_SUCCESS || !in_left);
	} else {
		int status;

		zlib->next_in = in;
		zlib->avail_in = in_left;
		zlib->next_out = out;
		zlib->avail_out = out_left;
		status = inflate(zlib, Z_SYNC_FLUSH);
		in_left = zlib->avail_in;
		out_left = zlib->avail_out;
		/* Another gzip member may follow. */
		if (status == Z_STREAM_END)
			status = inflateReset(zlib);
		sound = status == Z_OK || status == Z_BUF_ERROR;
	}
	tg_cut(input, input->len - in_left);
	*len = STEP - out_left;
	return sound;
}

static bool is_full(const struct tg_body *body)
{
	return body->plain.len == TG_BODY_LIMIT;
}

static void pass_on(struct tg_parsing *parsing, struct tg_body *body, u32 layer,
		    struct tg_view data);

static bool decode(struct tg_parsing *parsing, struct tg_body *body, u32 layer, struct tg_view data)
{
	struct tg_decoder *decoder = body->decoders[layer];
	bool sound = true;
	u32 len = STEP;
	u8 out[STEP];

	while (sound && (data.len || len == STEP) && !is_full(body) &&
	       (layer + 1 == body->codings || body->decoders[layer + 1]->coding != ENDED) &&
	       !parsing->allocator.exhausted) {
		sound = decode_step(decoder, &data, out, &len);
		decoder->produced |= len > 0;
		pass_on(parsing, body, layer + 1, (struct tg_view){ out, len });
	}
	return sound;
}

static void feed(struct tg_parsing *parsing, struct tg_body *body, u32 layer, struct tg_view data)
{
	struct tg_decoder *decoder = body->decoders[layer];
	bool sound = true;

	decoder->allocator = &parsing->allocator;
	decoder->memory = &parsing->allocator.job->thread->memory;
	decoder->taken += data.len;
	if (!decoder->produced && !tg_append(&parsing->allocator, &decoder->held, data))
		return;
	if (!decoder->started) {
		if (decoder->held.len <= GZIP_FLAGS_AT)
			return;
		data = tg_view_of(&decoder->held);
		sound = start(decoder);
	}
	if (!sound || !decode(parsing, body, layer, data) || decoder->taken > MAX_ENCODED) {
		tg_count_unparsed(parsing);
		stop(decoder, decoder->produced ? ENDED : IDENTITY);
		if (!decoder->produced)
			pass_on(parsing, body, layer + 1, tg_view_of(&decoder->held));
	} else if (is_full(body)) {
		stop(decoder, ENDED);
	}
	if (decoder->produced || decoder->coding == IDENTITY)
		tg_bytes_free(decoder->memory, &decoder->held);
}

static void pass_on(struct tg_parsing *parsing, struct tg_body *body, u32 layer,
		    struct tg_view data)
{
	while (layer < body->codings && body->decoders[layer]->coding == IDENTITY)
		layer++;
	if (!data.len || is_full(body))
		return;
	if (layer == body->codings)
		tg_append(&parsing->allocator, &body->plain,
			  tg_cut(&data, TG_BODY_LIMIT - body->plain.len));
	else if (body->decoders[layer]->coding != ENDED)
		feed(parsing, body, layer, data);
}

void tg_body_add(struct tg_parsing *parsing, struct tg_body *body, struct tg_view data)
{
	pass_on(parsing, body, 0, data);
	parsing->message->body_len = body->plain.len;
}

void tg_body_set_codings(struct tg_parsing *parsing, struct tg_body *body, struct tg_view codings)
{
	while (codings.len) {
		struct tg_view name = tg_cut_before(&codings, ", \t");
		bool deflated = tg_mentions(name, "gzip") || tg_mentions(name, "deflate");
		struct tg_decoder *decoder;

		tg_cut(&codings, 1);
		if (!name.len || tg_equals(name, "identity") || tg_equals(name, "none"))
			continue;
		if ((!deflated && !tg_equals(name, "br")) || body->codings == TG_MAX_CODINGS) {
			tg_count_unparsed(parsing);
			continue;
		}
		decoder = tg_allocate(&parsing->allocator, sizeof(*decoder));
		if (!decoder)
			return;
		decoder->coding = deflated ? DEFLATE : BROTLI;
		/* The header lists them in the order in which they were applied. */
		memmove(body->decoders + 1, body->decoders, body->codings++ * sizeof(decoder));
		body->decoders[0] = decoder;
	}
}

void tg_body_free(struct tg_memory *memory, struct tg_body *body)
{
	while (body->codings) {
		struct tg_decoder *decoder = body->decoders[--body->codings];

		decoder->memory = memory;
		stop(decoder, ENDED);
		tg_bytes_free(memory, &decoder->held);
		tg_give(memory, decoder, sizeof(*decoder));
	}
	tg_bytes_free(memory, &body->plain);
}
