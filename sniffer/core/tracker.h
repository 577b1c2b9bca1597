/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* State that outlives flows: the match counts of thresholds, and xbits, for each host or pair. */
#pragma once

#include "job.h"

struct tg_trackers {
	tg_lock_t lock;
	u64 seed;
	struct tg_tracker *entries; /* NULL if no rule needs them */
};

enum tg_threshold_result {
	TG_HOLD_BACK,
	TG_ACT,
	TG_ACT_SILENTLY,
	TG_NO_ROOM,
};

bool tg_trackers_init(struct tg_trackers *table, const struct tg_image *image, u64 seed);
void tg_trackers_free(struct tg_trackers *table);
/* Counts a match of a rule that has a threshold or a detection_filter. */
enum tg_threshold_result tg_threshold(struct tg_trackers *table, const struct tg_job *job,
				      const struct tg_rule *rule);
bool tg_xbit_is_set(struct tg_trackers *table, const struct tg_job *job, u32 bit,
		    enum tg_track track);
/* False if there is no room to set it. */
bool tg_xbit_change(struct tg_trackers *table, const struct tg_job *job,
		    const struct tg_effect *effect);
