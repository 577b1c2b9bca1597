/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What becomes of a packet, and what a rule or a keyword says about one. */
#pragma once

enum tg_verdict {
	TG_ACCEPTED,
	TG_DROPPED,
	TG_UNINSPECTED, /* dropped because it could not be inspected */
};

enum tg_answer {
	TG_NO,
	TG_YES,
	TG_GAVE_UP,
};
