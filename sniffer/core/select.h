/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Picks the direct rules: those that have no literal, and so must be tried on every packet that
 * their header fits. Real rulesets hold over a thousand, mostly address lists, so the answer is
 * cached for each pair of hosts and class of ports.
 */
#pragma once

#include "job.h"

struct tg_selector {
	u64 seed;
	u8 *cache;
	u32 *rules; /* the last answer */
};

bool tg_selector_init(struct tg_selector *selector, const struct tg_image *image, u64 seed);
void tg_selector_free(struct tg_selector *selector);
/* Lists the direct rules that fit the job's header and state, and returns how many. */
u32 tg_select_direct(struct tg_selector *selector, const struct tg_job *job);
