// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The pcre keyword. */
#include "parser.h"

#include <string.h>

static u32 parse_flags(struct tg_parser *parser, const char *flags, u16 *step_flags, u32 *clause)
{
	static const char letters[] = "ismxAEGBO";
	static const u32 meanings[sizeof(letters)] = {
		PCRE2_CASELESS, PCRE2_DOTALL,	      PCRE2_MULTILINE, PCRE2_EXTENDED,
		PCRE2_ANCHORED, PCRE2_DOLLAR_ENDONLY, PCRE2_UNGREEDY,
	};
	u32 options = 0;

	for (; *flags; flags++)
		if (*flags == 'R')
			*step_flags |= TG_RELATIVE;
		else if (strchr(letters, *flags))
			options |= meanings[strchr(letters, *flags) - letters];
		else if (strchr("UIPQHDMCSYVWZ", *flags))
			*clause = tg_clause_of_flag(parser, *flags);
		else if (*flags == ',')
			tg_reject(parser, flags, "no captures into variables");
		else
			tg_reject(parser, flags, "flags among ismxAEGRBO");
	return options;
}

static void parse_pcre(struct tg_parser *parser, char *value)
{
	u32 options, clause = 0;
	struct tg_step *step;
	u16 flags = 0;
	PCRE2_UCHAR cause[160];
	PCRE2_SIZE offset;
	pcre2_code *code;
	char *end;
	int error;

	if (tg_skip(&value, "!"))
		flags |= TG_NEGATED;
	if (*value == '"')
		value = tg_unquote(parser, value);
	end = strrchr(value, '/');
	if (*value != '/' || end == value)
		tg_reject(parser, value, "\"/PATTERN/FLAGS\"");
	options = parse_flags(parser, end + 1, &flags, &clause);
	/* Payloads are bytes, so a pattern may not switch to UTF-8. */
	code = pcre2_compile((PCRE2_SPTR)value + 1, end - value - 1, options | PCRE2_NEVER_UTF,
			     &error, &offset, NULL);
	if (!code) {
		pcre2_get_error_message(error, cause, sizeof(cause));
		if (error == PCRE2_ERROR_UTF_IS_DISABLED)
			tg_reject(parser, value, "a pattern for bytes, not for UTF-8");
		tg_fail(parser, "pcre: %s, at character %zu of the pattern", cause, offset);
	}
	step = tg_add_step_to(parser, TG_REGEX, clause ?: tg_current_clause(parser));
	step->flags = flags;
	step->text.first = parser->set->regexes.count;
	*tg_push(parser->set->regexes) = code;
}

const struct tg_keyword tg_regex_keywords[] = {
	{ "pcre", parse_pcre, 0, 0 },
	{ 0 },
};
