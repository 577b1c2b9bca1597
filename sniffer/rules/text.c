// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Words, numbers and error messages for the rule parser. */
#include "parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tg_set_error(struct tg_parser *parser, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(parser->set->error, sizeof(parser->set->error), format, args);
	va_end(args);
	parser->set->error_file = parser->file;
	parser->set->error_line = parser->line;
}

void tg_reject(struct tg_parser *parser, const char *value, const char *expected)
{
	char cause[400];

	snprintf(cause, sizeof(cause), "%s: expected %s, found '%.80s'", parser->keyword->name,
		 expected, value ?: "");
	if (parser->keyword->flags & TG_STRICT)
		tg_fail(parser, "%s", cause);
	tg_decline(parser->source, "%s", cause);
	longjmp(parser->declined, 1);
}

void tg_decline(struct tg_source *source, const char *format, ...)
{
	char reason[512];
	va_list args;

	if (source->reason)
		return;
	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	source->reason = tg_must(strdup(reason));
}

char *tg_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((u8)end[-1]))
		*--end = 0;
	while (isspace((u8)*text))
		text++;
	return text;
}

char *tg_next(char **rest, const char *separators)
{
	char *word = strsep(rest, separators);

	return word ? tg_trim(word) : NULL;
}

bool tg_skip(char **text, const char *prefix)
{
	if (strncasecmp(*text, prefix, strlen(prefix)))
		return false;
	*text += strlen(prefix);
	*text += strspn(*text, " \t");
	return true;
}

char *tg_unquote(struct tg_parser *parser, char *value)
{
	size_t len = strlen(value);

	if (len < 2 || value[0] != '"' || value[len - 1] != '"')
		tg_reject(parser, value, "text in double quotes, with any ';' written as '\\;'");
	value[len - 1] = 0;
	return value + 1;
}

s64 tg_number(struct tg_parser *parser, const char *text, int base, s64 least, s64 most)
{
	char expected[80], *end;

	if (text) {
		s64 value;

		errno = 0;
		value = strtoll(text, &end, base);
		if (end > text && !*end && !errno && value >= least && value <= most)
			return value;
	}
	snprintf(expected, sizeof(expected), "a number from %lld to %lld", least, most);
	tg_reject(parser, text, expected);
}

int tg_index(const char *word, const char *choices)
{
	size_t len = word ? strlen(word) : 0;

	for (int i = 0; len && *choices; i++) {
		size_t choice = strcspn(choices, " ");

		if (choice == len && !strncasecmp(word, choices, len))
			return i;
		choices += choice + !!choices[choice];
	}
	return -1;
}

int tg_choice(struct tg_parser *parser, const char *word, const char *choices)
{
	int index = tg_index(word, choices);
	char expected[256];

	if (index >= 0)
		return index;
	snprintf(expected, sizeof(expected), "one of (%s)", choices);
	tg_reject(parser, word, expected);
}
