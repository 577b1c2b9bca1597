/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The keywords that test header fields and variables, and those that change variables. */
#pragma once

#include "tracker.h"

/* The bytes that each flow needs for its flowbits and flowints. */
size_t tg_flow_variables_size(const struct tg_image *image);
bool tg_checks_hold(struct tg_trackers *trackers, const struct tg_job *job,
		    const struct tg_rule *rule);
/* False if there was no room to set an xbit. */
bool tg_apply_effects(struct tg_trackers *trackers, const struct tg_job *job,
		      const struct tg_rule *rule);
