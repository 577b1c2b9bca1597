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

/* For a fault of the file, which no other rule can make up for. */
#define fail_file(parser, ...) (tg_set_error(parser, __VA_ARGS__), longjmp((parser)->unreadable, 1))

/* Appends one line to the parser's text, without its line end. False at the end of the file. */
static bool read_line(struct tg_parser *parser, gzFile file)
{
	size_t start = parser->text.count;
	const char *cause;
	int c, status;

	while ((c = gzgetc(file)) >= 0 && c != '\n' && c != '\r') {
		if (!c)
			fail_file(
				parser,
				"a zero byte: this is UTF-16 or not text. Save the rules as UTF-8");
		if (parser->text.count > MAX_RULE)
			fail_file(parser, "the line is longer than %u bytes", MAX_RULE);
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
		fail_file(parser, "cannot read it:%s",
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
		/* Files that were joined with cat have a byte-order mark in the middle too. */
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

static bool is_utf8(const char *text)
{
	json_t *unicode = json_string(text);

	json_decref(unicode);
	return unicode;
}

/* False for a broken rule that ends the loading. */
static bool parse_rule(struct tg_parser *parser, char *text)
{
	bool parsed = tg_parse_rule(parser, text);

	free_copies(parser);
	if (parsed)
		return true;
	tg_discard_rule(parser);
	return !parser->source->broken || parser->input->keep_going;
}

static bool read_rules(struct tg_parser *parser, gzFile file)
{
	char *text;

	if (setjmp(parser->unreadable))
		return false;
	while ((text = read_rule(parser, file))) {
		if (!is_utf8(text))
			fail_file(
				parser,
				"the rule is not UTF-8. Save it so, and write raw bytes in a content as |E9|");
		if (!parse_rule(parser, text))
			return false;
	}
	return true;
}

static bool read_file(struct tg_parser *parser, const char *path)
{
	gzFile file = gzopen(path, "rb");
	bool loaded;

	parser->file = parser->set->error_file = path;
	parser->lines_read = parser->set->error_line = 0;
	if (!file) {
		snprintf(parser->set->error, sizeof(parser->set->error), "cannot open it: %s",
			 strerror(errno));
		return false;
	}
	loaded = read_rules(parser, file);
	gzclose(file);
	return loaded;
}

bool tg_ruleset_load(struct tg_ruleset *set, const struct tg_input *input)
{
	struct tg_parser parser = { .set = set, .input = input };
	bool loaded = true;

	set->target = input->target;
	for (char *const *path = input->files; loaded && *path; path++)
		loaded = read_file(&parser, *path);
	free(parser.copies.items);
	free(parser.text.items);
	free(parser.included.items);
	free(parser.excluded.items);
	tdestroy(parser.sids, free);
	if (loaded)
		tg_decline_for_target(set);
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
	for (int kind = 0; kind < TG_VARIABLE_KINDS; kind++) {
		tg_each(name, set->variables[kind])
			free(*name);
		free(set->variables[kind].items);
	}
	free(set->sources.items);
	free(set->ranges.items);
	free(set->checks.items);
	free(set->steps.items);
	free(set->effects.items);
	free(set->bytes.items);
	free(set->regexes.items);
	free(set->clauses.items);
	free(set->buffers.items);
}
