/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum {
	TG_EXIT_FAULT = 1,
	TG_EXIT_USAGE = 2, /* bad arguments or bad input */
};

#define tg_die(status, format, ...) \
	(fprintf(stderr, "error: " format "\n", ##__VA_ARGS__), exit(status))
