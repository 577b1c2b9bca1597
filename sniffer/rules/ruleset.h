/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The rule compiler: Suricata's rule language in, an image for one shell out. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "../core/image.h"
#include "list.h"

/* One rule of the file, enforced or not. */
struct tg_source {
	char *text, *msg;
	char *reason; /* why it is not enforced, or NULL */
	u32 line, sid, gid, rev, priority;
	struct tg_rule rule;
};

struct tg_ruleset {
	enum tg_shell shell;
	tg_list(struct tg_source) sources;
	tg_list(struct tg_range) ranges;
	tg_list(struct tg_check) checks;
	tg_list(struct tg_step) steps;
	tg_list(struct tg_effect) effects;
	tg_list(u8) bytes;
	tg_list(pcre2_code *) regexes;
	tg_list(char *) flowbits;
	char error[512];
	u32 error_line; /* 0 if the fault is the file's as a whole */
};

/*
 * Reads @path into a zeroed @set. @variables holds NAME=VALUE strings and ends in NULL. On failure
 * the set's error says why. Either way the set needs tg_ruleset_free().
 */
bool tg_ruleset_load(struct tg_ruleset *set, const char *path, char *const *variables,
		     enum tg_shell shell);
void tg_ruleset_free(struct tg_ruleset *set);
/* The enforced rules, in one block for free(). */
struct tg_image *tg_ruleset_image(const struct tg_ruleset *set);

/* The content that a prefilter should look for, or NULL. */
const struct tg_step *tg_best_content(const struct tg_ruleset *set, const struct tg_rule *rule);
/* The part of that content that it looks for. */
struct tg_span tg_literal_of(const struct tg_step *content);
/* Hyperscan has to do without these: its compiler takes such a literal for an empty one. */
u32 tg_leading_zeros(const u8 *text, u32 len);
