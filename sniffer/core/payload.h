/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Runs a rule's payload keywords over one buffer. */
#pragma once

#include "hooks.h"

struct tg_matcher {
	const struct tg_image *image;
	const struct tg_hooks *hooks;
	u64 extracted[TG_MAX_EXTRACTED];
	/* For backtracking: where each step started, and where it can search on from. */
	struct {
		u32 cursor, resume;
	} trail[TG_MAX_STEPS + 1];
};

/* @growing says that more of the buffer is still to come, so its size is not known yet. */
enum tg_answer tg_steps_match(struct tg_matcher *matcher, struct tg_span steps, const u8 *data,
			      u32 len, bool growing);
