#include "steps.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "../player/fatal.h"
#include "losses.h"

#define LONGEST_GAP (16 << 20)
/* A segment this large is taken to be part of a longer write. A shorter one ends its step. */
#define FULL_SEGMENT 1200
/* After this many datagrams or bytes in a row, the other side acknowledges them. */
#define BURST_DATAGRAMS 8
#define BURST_BYTES 16384

static uint8_t payload[1 << 20];

static void read_payload(const struct flows *flows, const struct piece *piece)
{
	if (pread(fileno(flows->spool), payload, piece->captured, piece->spooled) !=
	    piece->captured)
		err(1, "cannot read a temporary file");
}

/*
 * UDP has no flow control, and does not tell a sender what arrived. An empty datagram from the
 * other side does both, where the capture has no reply. One also opens a conversation that the
 * server began.
 */
static void write_datagrams(struct writer *writer, const struct flows *flows,
			    const struct flow *flow)
{
	uint32_t burst = 0, bytes = 0;
	bool last_from_server = false;

	for (uint32_t i = flow->first; i; i = flows->pieces[i].next) {
		const struct piece *piece = &flows->pieces[i];
		bool from_server = piece->side == flow->server;
		bool full = burst == BURST_DATAGRAMS || bytes >= BURST_BYTES;

		if (i == flow->first ? from_server : from_server == last_from_server && full)
			writer_step(writer, !from_server, NULL, 0, false);
		if (from_server != last_from_server || full)
			burst = bytes = 0;
		read_payload(flows, piece);
		memset(payload + piece->captured, 0, piece->length - piece->captured);
		losses[ZERO_FILLED] += piece->length - piece->captured;
		writer_step(writer, from_server, piece->captured ? payload : NULL, piece->length,
			    false);
		last_from_server = from_server;
		burst++;
		bytes += piece->length;
	}
	if (!last_from_server)
		writer_step(writer, true, NULL, 0, false);
}

/* One side's pieces, in the order of its stream. */
struct queue {
	const struct piece **next, **end;
	int64_t position; /* up to which the stream has been written */
};

static int by_side_and_position(const void *left, const void *right)
{
	const struct piece *a = *(const struct piece **)left, *b = *(const struct piece **)right;

	if (a->side != b->side)
		return a->side < b->side ? -1 : 1;
	if (a->position != b->position)
		return a->position < b->position ? -1 : 1;
	return a < b ? -1 : 1;
}

/* The next piece that adds to the stream, past retransmissions. NULL at the stream's end. */
static const struct piece *peek(struct queue *queue)
{
	bool lost = false;

	for (; queue->next < queue->end; queue->next++) {
		const struct piece *piece = *queue->next;

		lost |= piece->position - queue->position > LONGEST_GAP;
		if (lost)
			losses[AFTER_LONG_GAP] += piece->length;
		else if (piece->position + piece->length > queue->position)
			return piece;
	}
	return NULL;
}

/* Writes the gap before the piece, its new bytes, and those that the capture cut off. */
static void write_piece(struct writer *writer, const struct flows *flows, const struct piece *piece,
			int64_t written, bool from_server, bool continues)
{
	int64_t cut = piece->position + piece->captured;
	const struct {
		int64_t end;
		bool captured;
	} parts[] = { { piece->position, false },
		      { cut, true },
		      { piece->position + piece->length, false } };

	read_payload(flows, piece);
	for (int i = 0; i < 3; i++) {
		int64_t length = parts[i].end - written;

		if (length <= 0)
			continue;
		if (!parts[i].captured)
			losses[ZERO_FILLED] += length;
		writer_step(writer, from_server,
			    parts[i].captured ? payload + (written - piece->position) : NULL,
			    length, continues);
		written += length;
		continues = true;
	}
}

static void write_streams(struct writer *writer, const struct flows *flows, const struct flow *flow)
{
	const struct piece **sorted, *last = NULL;
	uint32_t count = 0, of_first_side = 0;
	struct queue queues[2];

	for (uint32_t i = flow->first; i; i = flows->pieces[i].next, count++)
		of_first_side += !flows->pieces[i].side;
	sorted = allocate(count, sizeof(*sorted));
	for (uint32_t i = flow->first, n = 0; i; i = flows->pieces[i].next)
		sorted[n++] = &flows->pieces[i];
	qsort(sorted, count, sizeof(*sorted), by_side_and_position);
	queues[0] = (struct queue){ sorted, sorted + of_first_side, 0 };
	queues[1] = (struct queue){ sorted + of_first_side, sorted + count, 0 };
	for (int side = 0; side < 2; side++) {
		struct queue *queue = &queues[side];

		/* Without its SYN, a stream starts at the earliest byte near the first one seen. */
		while (!flow->streams[side].opened && queue->next < queue->end &&
		       (queue->position = (*queue->next)->position) < -LONGEST_GAP)
			losses[AFTER_LONG_GAP] += (*queue->next++)->length;
	}

	for (;;) {
		const struct piece *a = peek(&queues[0]), *b = peek(&queues[1]);
		/* Of the two, the one that was captured first. */
		const struct piece *piece = a && (!b || a < b) ? a : b;

		if (!piece)
			break;
		write_piece(writer, flows, piece, queues[piece->side].position,
			    piece->side == flow->server,
			    last && last->side == piece->side && last->length >= FULL_SEGMENT);
		queues[piece->side].position = piece->position + piece->length;
		last = piece;
	}
	free(sorted);
}

void write_steps(struct writer *writer, const struct flows *flows, const struct flow *flow)
{
	(flow->protocol == IPPROTO_TCP ? write_streams : write_datagrams)(writer, flows, flow);
}
