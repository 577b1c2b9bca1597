// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Reads a rules file as people save it: gzip or not, BOM, CRLF, comments, continued lines. */
#include "parser.h"

#include <errno.h>
#include <jansson.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAX_RULE (1u << 20)
#define BOM "\xef\xbb\xbf"

/* Appends one line to the parser's text, without its line end. False at the end of the file. */
static bool read_line(struct tg_parser *parser, gzFile file)
{
	size_t start = parser->text.count;
	const char *cause;
	int c, status;

	while ((c = gzgetc(file)) >= 0 && c != '\n' && c != '\r') {
		if (!c)
			tg_fail(parser,
				"a zero byte: this is UTF-16 or not text. Save the rules as UTF-8");
		if (parser->text.count > MAX_RULE)
			tg_fail(parser, "the line is longer than %u bytes", MAX_RULE);
		*tg_push(parser->text) = c;
	}
	if (c == '\r') {
		int next = gzgetc(file);

		if (next >= 0 && next != '\n')
			gzungetc(next, file);
	}
	cause = gzerror(file, &status);
	if (status != Z_OK) {
		parser->line = 0;
		tg_fail(parser, "cannot read it:%s",
			strrchr(cause, ':') ? strrchr(cause, ':') + 1 : "");
	}
	return c >= 0 || parser->text.count > start;
}

/* The next rule as one line, or NULL. */
static char *read_rule(struct tg_parser *parser, gzFile file)
{
	parser->text.count = 0;
	for (;;) {
		size_t held = parser->text.count;
		bool more;
		char *text, *last;

		if (!held)
			parser->line = parser->lines_read + 1;
		more = read_line(parser, file);
		parser->lines_read++;
		tg_push(parser->text);
		text = parser->text.items + held;
		if (held && more && text[strspn(text, " \t")] == '#') {
			parser->text.count = held;
			continue;
		}
		text = parser->text.items;
		/* Files that were joined with cat have a mark in the middle too. */
		tg_skip(&text, BOM);
		text = tg_trim(text);
		if (!*text || *text == '#') {
			parser->text.count = 0;
			if (!more)
				return NULL;
			continue;
		}
		last = text + strlen(text) - 1;
		if (*last != '\\' || !more)
			return text;
		parser->text.count = last - parser->text.items;
	}
}

static void free_copies(struct tg_parser *parser)
{
	tg_each(copy, parser->copies)
		free(*copy);
	parser->copies.count = 0;
}

static bool read_rules(struct tg_parser *parser, gzFile file)
{
	char *text;

	if (setjmp(parser->failed))
		return false;
	while ((text = read_rule(parser, file))) {
		json_t *unicode = json_string(text);

		json_decref(unicode);
		if (!unicode)
			tg_fail(parser,
				"the rule is not UTF-8. Save it so, and write raw bytes in a content as |E9|");
		tg_parse_rule(parser, text);
		free_copies(parser);
	}
	return true;
}

bool tg_ruleset_load(struct tg_ruleset *set, const char *path, char *const *variables,
		     enum tg_shell shell)
{
	struct tg_parser parser = { .set = set, .variables = variables };
	gzFile file = gzopen(path, "rb");
	bool loaded;

	set->shell = shell;
	if (!file) {
		snprintf(set->error, sizeof(set->error), "cannot open it: %s", strerror(errno));
		return false;
	}
	loaded = read_rules(&parser, file);
	gzclose(file);
	free_copies(&parser);
	free(parser.copies.items);
	free(parser.text.items);
	free(parser.included.items);
	free(parser.excluded.items);
	tdestroy(parser.sids, free);
	if (loaded)
		tg_decline_for_shell(set);
	return loaded;
}

void tg_ruleset_free(struct tg_ruleset *set)
{
	tg_each(source, set->sources) {
		free(source->text);
		free(source->msg);
		free(source->reason);
	}
	tg_each(regex, set->regexes)
		pcre2_code_free(*regex);
	tg_each(name, set->flowbits)
		free(*name);
	free(set->sources.items);
	free(set->ranges.items);
	free(set->checks.items);
	free(set->steps.items);
	free(set->effects.items);
	free(set->bytes.items);
	free(set->regexes.items);
	free(set->flowbits.items);
}
