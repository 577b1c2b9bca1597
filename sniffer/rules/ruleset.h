/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The rule compiler: Suricata's rule language in, an image for one target out. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "../core/image.h"
#include "list.h"

/* One rule as it was read, enforced or not. */
struct tg_source {
	const char *file;
	char *text, *msg;
	char *reason; /* why it is not enforced, or NULL */
	bool broken;  /* Suricata would reject it too */

	u32 line, rev, priority;
	struct tg_rule rule;
};

struct tg_ruleset {
	enum tg_target target;
	tg_list(struct tg_source) sources;
	tg_list(struct tg_range) ranges;
	tg_list(struct tg_check) checks;
	tg_list(struct tg_step) steps;
	tg_list(struct tg_effect) effects;
	tg_list(struct tg_clause) clauses;
	tg_list(struct tg_buffer) buffers;
	tg_list(u8) bytes;
	tg_list(pcre2_code *) regexes;
	tg_list(char *) variables[TG_VARIABLE_KINDS]; /* their names */
	char error[512];
	const char *error_file;
	u32 error_line; /* 0 if the fault is the file's as a whole */
};

/* Both lists end in NULL. */
struct tg_input {
	char *const *files;
	char *const *variables; /* NAME=VALUE */
	enum tg_target target;
	bool keep_going; /* list a broken rule as not enforced, and do not fail */
};

/*
 * Reads the files into a zeroed @set. On failure the set's error says why. Either way the set needs
 * tg_ruleset_free().
 */
bool tg_ruleset_load(struct tg_ruleset *set, const struct tg_input *input);
void tg_ruleset_free(struct tg_ruleset *set);
/* The enforced rules, in one block for free(). */
struct tg_image *tg_ruleset_image(const struct tg_ruleset *set);

/* The content among @steps that a prefilter should look for, or NULL. A higher *@score is better.
 */
const struct tg_step *tg_best_content(const struct tg_ruleset *set, struct tg_span steps,
				      u32 *score);
/* The part of such a content that the prefilter looks for. */
struct tg_span tg_literal_of(const struct tg_step *content);
/*
 * The number of zero bytes at the start of a literal. Hyperscan gets the literal without them,
 * since it mistakes one that starts with a zero byte for an empty one.
 */
u32 tg_leading_zeros(const u8 *text, u32 len);
