/* Writes a script, one conversation after another. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "../player/format.h"

struct writer {
	FILE *file;
	FILE *step_file; /* temporary, since the steps follow all payloads */
	uint64_t size;
	struct step step; /* the latest, which may still grow */
	uint32_t steps;	  /* including that one */
	struct conversation *conversations;
	uint32_t count;
};

void writer_open(struct writer *writer, FILE *file, FILE *step_file, uint32_t most_conversations);
void writer_conversation(struct writer *writer, const char *name, uint32_t protocol, uint16_t port);
/* `data` is NULL for zeros. With `continues`, it follows the last step without a segment boundary.
 */
void writer_step(struct writer *writer, bool from_server, const void *data, uint32_t length,
		 bool continues);
void writer_close(struct writer *writer, const char *notes);
