/* A script that has been mapped into memory, with its conversations grouped by server port. */
#pragma once

#include <stdbool.h>

#include "format.h"

struct service {
	uint32_t protocol;
	uint16_t port;
	uint32_t count;
	uint32_t *members; /* indexes of its conversations */
};

struct membership {
	const struct service *service;
	uint32_t rank; /* the conversation's place among the service's members */
};

struct script {
	const char *file;
	const char *notes;
	const struct step *steps;
	const struct conversation *conversations;
	struct membership *memberships; /* one for each conversation */
	uint32_t count;
	struct service *services;
	uint32_t service_count;
	bool uses_tls;
};

void script_open(struct script *script, const char *path);
