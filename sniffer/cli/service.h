/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The life of a running defence: say "ready", answer on the stats socket, end on a signal. */
#pragma once

#include "../core/report.h"

struct tg_service {
	const char *socket_path; /* or NULL */
				 /* Both NULL for a program without rules.  */
	const struct tg_image *image;
	const struct tg_rule_counters *rule_counters;
	void (*count)(void *context, struct tg_counters *sum);
	void *context;
	int listener, signals;
};

/* Call it before starting threads, which inherit its signal mask. */
void tg_service_open(struct tg_service *service);
/* Returns after SIGTERM or SIGINT. */
void tg_service_run(struct tg_service *service);
