#include "writer.h"

#include <string.h>

#include "../player/fatal.h"

#define LONGEST_STEP (1u << 30)
#define NEIGHBOURS 64

static void put(FILE *file, const void *data, size_t size)
{
	if (fwrite(data, 1, size, file) != size)
		err(1, "cannot write the script");
}

static uint64_t append(struct writer *writer, const void *data, size_t size)
{
	put(writer->file, data, size);
	writer->size += size;
	return writer->size - size;
}

void writer_open(struct writer *writer, FILE *file, FILE *step_file, uint32_t most_conversations)
{
	*writer = (struct writer){
		.file = file,
		.step_file = step_file,
		.conversations = allocate(most_conversations, sizeof(struct conversation)),
	};
	append(writer, &(struct script_header){ 0 }, sizeof(struct script_header));
}

void writer_conversation(struct writer *writer, const char *name, uint32_t protocol, uint16_t port)
{
	writer->conversations[writer->count++] = (struct conversation){
		.name = append(writer, name, strlen(name) + 1),
		.first_step = writer->steps,
		.port = port,
		.protocol = protocol,
	};
}

void writer_step(struct writer *writer, bool from_server, const void *data, uint32_t length,
		 bool continues)
{
	struct step *last = &writer->step;
	uint64_t offset = data ? append(writer, data, length) : 0;

	if (continues && last->zeros == !data && last->length < LONGEST_STEP) {
		last->length += length;
		return;
	}
	last->more = continues;
	if (writer->steps++)
		put(writer->step_file, last, sizeof(*last));
	*last = (struct step){ offset, length, from_server, .zeros = !data };
	writer->conversations[writer->count - 1].steps++;
}

static uint32_t greatest_common_divisor(uint32_t a, uint32_t b)
{
	return b ? greatest_common_divisor(b, a % b) : a;
}

/*
 * A trial may end before a large capture does, and a slow defence gets less far than its baseline.
 * So that any beginning is a fair sample, the conversations are taken in runs of neighbours from
 * all over the capture. Stepping by the golden ratio spreads the runs evenly.
 */
static void append_conversations(struct writer *writer)
{
	uint32_t runs = (writer->count + NEIGHBOURS - 1) / NEIGHBOURS, stride = runs * 0.618;

	while (greatest_common_divisor(stride, runs) != 1)
		stride++;
	for (uint64_t i = 0; i < runs; i++) {
		uint32_t first = i * stride % runs * NEIGHBOURS, left = writer->count - first;

		append(writer, writer->conversations + first,
		       (left < NEIGHBOURS ? left : NEIGHBOURS) * sizeof(struct conversation));
	}
}

void writer_close(struct writer *writer, const char *notes)
{
	struct script_header header = {
		.notes = append(writer, notes, strlen(notes) + 1),
		.steps = writer->steps,
		.conversations = writer->count,
	};
	static char buffer[1 << 16];

	memcpy(header.magic, SCRIPT_MAGIC, sizeof(header.magic));
	append(writer, buffer, -writer->size % _Alignof(struct step));
	header.steps_at = writer->size;
	put(writer->step_file, &writer->step, sizeof(writer->step));
	if (fseek(writer->step_file, 0, SEEK_SET))
		err(1, "cannot write the script");
	for (size_t size; (size = fread(buffer, 1, sizeof(buffer), writer->step_file));)
		append(writer, buffer, size);
	append_conversations(writer);
	if (fseek(writer->file, 0, SEEK_SET) || !fwrite(&header, sizeof(header), 1, writer->file) ||
	    fclose(writer->file))
		err(1, "cannot write the script");
}
