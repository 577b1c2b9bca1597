/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the parts of the rule parser share. */
#pragma once

#include <setjmp.h>

#include "ruleset.h"

/* The modifiers that the last content has had. */
enum {
	TG_HAS_OFFSET = 1 << 0,
	TG_HAS_DEPTH = 1 << 1,
	TG_HAS_DISTANCE = 1 << 2,
	TG_HAS_WITHIN = 1 << 3,
};

struct tg_parser {
	struct tg_ruleset *set;
	const struct tg_input *input;
	const char *file;
	jmp_buf unreadable, failed; /* the file, the rule */
	jmp_buf declined; /* where parsing goes on after a value that only Suricata may be able to
			     read */
	u32 line, lines_read; /* a continued rule is known by its first line */
	tg_list(char) text;   /* the current rule, cut up as it is read */
	tg_list(struct tg_range) included, excluded;
	tg_list(char *) copies; /* freed after each rule */
	void *sids;		/* a tsearch() tree */

	/* About the current rule: */
	struct tg_source *source;
	struct tg_rule *rule;
	const struct tg_keyword *keyword;
	struct tg_rule_notes {
		char *extracted[TG_MAX_EXTRACTED];
		u32 extracts;
		size_t content; /* the last one's step number, plus 1 */
		u8 modifiers;
		/* Clauses are numbered from 1 here, and 0 stands for the payload. */
		u8 clause_of[TG_MAX_STEPS]; /* for each step */
		u32 clause;		    /* that new steps go to */
		struct tg_buffer
			sticky;	    /* chosen by the last keyword, until a step starts its clause */
		u32 decoded_clause; /* the one with a base64_decode, plus 1 */
		bool in_decoded, has_sticky;
		bool negated_hosts, sized, has_flow;
		bool conditional; /* it has "requires", so it may be meant for another version */
	} notes;
};

struct tg_keyword {
	const char *name;
	void (*parse)(struct tg_parser *parser, char *value);
	int detail; /* tells apart the keywords that share a function */
	enum {
		TG_BARE = 1 << 0,   /* needs no value */
		TG_ALWAYS = 1 << 1, /* read even in a rule that is not enforced */
		TG_STRICT =
			1
			<< 2, /* we read every value that Suricata does, so any other is an error */
	} flags;
};

/* text.c */
__attribute__((format(printf, 2, 3))) void tg_set_error(struct tg_parser *parser,
							const char *format, ...);
/* Only for a rule that Suricata rejects too. */
#define tg_fail(parser, ...) (tg_set_error(parser, __VA_ARGS__), longjmp((parser)->failed, 1))
/* For a value that cannot be read. It fails for a strict keyword, and otherwise declines the rule.
 */
__attribute__((noreturn)) void tg_reject(struct tg_parser *parser, const char *value,
					 const char *expected);
/* Records why a valid rule is not enforced. The first reason stands. */
__attribute__((format(printf, 2, 3))) void tg_decline(struct tg_source *source, const char *format,
						      ...);
char *tg_trim(char *text);
/* Cuts the text before the next of @separators off *@rest. NULL when none is left. */
char *tg_next(char **rest, const char *separators);
/* Steps over @prefix and the blanks after it, if the text starts with it. */
bool tg_skip(char **text, const char *prefix);
char *tg_unquote(struct tg_parser *parser, char *value);
s64 tg_number(struct tg_parser *parser, const char *text, int base, s64 least, s64 most);
/* The place of @word among the blank-separated @choices, or -1. */
int tg_index(const char *word, const char *choices);
/* The same, but fails for a word that is not there. */
int tg_choice(struct tg_parser *parser, const char *word, const char *choices);

/* rule.c */
/* Adds the rule to the set. If this returns false, the set's error says why. */
bool tg_parse_rule(struct tg_parser *parser, char *text);
/* Lists the rule that has just failed as not enforced. */
void tg_discard_rule(struct tg_parser *parser);

/* ranges.c */
struct tg_span tg_parse_addresses(struct tg_parser *parser, char *text);
struct tg_span tg_parse_ports(struct tg_parser *parser, char *text);

/* Tables of keywords, each ending in an empty one. */
extern const struct tg_keyword tg_content_keywords[], tg_byte_keywords[], tg_regex_keywords[],
	tg_packet_keywords[], tg_state_keywords[], tg_buffer_keywords[];

/* content.c */
void tg_parse_content(struct tg_parser *parser, char *value);
struct tg_step *tg_add_step(struct tg_parser *parser, enum tg_step_kind kind);
/* Reads a number, or the name that a byte_extract gave. */
void tg_parse_operand(struct tg_parser *parser, struct tg_step *step, enum tg_operand which,
		      const char *text, s64 least, s64 most);
/* For a step on another buffer than the sticky one. */
struct tg_step *tg_add_step_to(struct tg_parser *parser, enum tg_step_kind kind, u32 clause);
/* Sorts the steps into the rule's payload steps and its clauses. */
void tg_finish_steps(struct tg_parser *parser);

/* buffers.c */
/* Takes a rule's protocol if it is an application protocol that we know. */
bool tg_parse_application(struct tg_parser *parser, const char *name);
/* Takes a keyword if it names a buffer. */
bool tg_parse_buffer(struct tg_parser *parser, const char *name);
/* The clause of the sticky buffer, which this starts if it has to. */
u32 tg_current_clause(struct tg_parser *parser);
/* The clause for the buffer of one of pcre's flags. */
u32 tg_clause_of_flag(struct tg_parser *parser, char flag);
void tg_finish_buffers(struct tg_parser *parser);

/* fields.c */
struct tg_check *tg_add_check(struct tg_parser *parser, struct tg_check check);
/* Reads a number, a comparison or a range into @check's op, negated, a and b. */
void tg_parse_comparison(struct tg_parser *parser, struct tg_check *check, char *value, u32 most);
/* Reads an operator such as <= off the front of *@text. Without one, the test is for equality. */
void tg_parse_operator(char **text, u8 *op, bool *negated);

/* foreign.c */
bool tg_foreign_keyword(const char *name);
/* The transport under one of Suricata's application protocols: 0 if several, -1 if unknown. */
int tg_foreign_protocol(const char *name);

/* limits.c */
void tg_decline_for_target(struct tg_ruleset *set);
