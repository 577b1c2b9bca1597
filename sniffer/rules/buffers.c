// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The keywords that choose a buffer of an application protocol, transform it, or test its size. */
#include "parser.h"

#include <string.h>

/* Each value is the direction in which the buffer does not exist. */
#define EITHER 0
#define REQUEST TG_TO_CLIENT
#define RESPONSE TG_TO_SERVER

struct buffer_name {
	const char *sticky;   /* the spellings that apply to the keywords after them */
	const char *modifier; /* the one that applies to the content before it */
	char pcre_flag;
	u8 field, refuses;
};

static const struct buffer_name names[] = {
	{ "http.uri", "http_uri", 'U', TG_HTTP_URI, REQUEST },
	{ "http.uri.raw", "http_raw_uri", 'I', TG_HTTP_RAW_URI, REQUEST },
	{ "http.method", "http_method", 'M', TG_HTTP_METHOD, REQUEST },
	{ "http.host", "http_host", 'W', TG_HTTP_HOST, REQUEST },
	{ "http.host.raw", "http_raw_host", 'Z', TG_HTTP_RAW_HOST, REQUEST },
	{ "http.user_agent", "http_user_agent", 'V', TG_HTTP_USER_AGENT, REQUEST },
	{ "http.request_body", "http_client_body", 'P', TG_HTTP_BODY, REQUEST },
	{ "http.response_body", "http_server_body", 'Q', TG_HTTP_FILE, RESPONSE },
	{ "http.header", "http_header", 'H', TG_HTTP_HEADERS, EITHER },
	{ "http.header.raw", "http_raw_header", 'D', TG_HTTP_RAW_HEADERS, EITHER },
	{ "http.cookie", "http_cookie", 'C', TG_HTTP_COOKIE, EITHER },
	{ "http.stat_code", "http_stat_code", 'S', TG_HTTP_STATUS_CODE, RESPONSE },
	{ "http.stat_msg", "http_stat_msg", 'Y', TG_HTTP_STATUS_MESSAGE, RESPONSE },
	{ "file.data file_data", "", 0, TG_HTTP_FILE, EITHER },
	{ "http.request_line http_request_line", "", 0, TG_HTTP_START_LINE, REQUEST },
	{ "http.response_line http_response_line", "", 0, TG_HTTP_START_LINE, RESPONSE },
	{ "http.protocol http_protocol", "", 0, TG_HTTP_PROTOCOL, EITHER },
	{ "http.start http_start", "", 0, TG_HTTP_START, EITHER },
	{ "http.header_names http_header_names", "", 0, TG_HTTP_HEADER_NAMES, EITHER },
	{ "http.request_header", "", 0, TG_HTTP_EACH_HEADER, REQUEST },
	{ "http.response_header", "", 0, TG_HTTP_EACH_HEADER, RESPONSE },
	{ "http.accept http_accept", "", 0, TG_HTTP_ACCEPT, REQUEST },
	{ "http.accept_enc http_accept_enc", "", 0, TG_HTTP_ACCEPT_ENCODING, REQUEST },
	{ "http.accept_lang http_accept_lang", "", 0, TG_HTTP_ACCEPT_LANGUAGE, REQUEST },
	{ "http.connection http_connection", "", 0, TG_HTTP_CONNECTION, EITHER },
	{ "http.content_len http_content_len", "", 0, TG_HTTP_CONTENT_LENGTH, EITHER },
	{ "http.content_type http_content_type", "", 0, TG_HTTP_CONTENT_TYPE, EITHER },
	{ "http.referer http_referer", "", 0, TG_HTTP_REFERER, REQUEST },
	{ "http.location", "", 0, TG_HTTP_LOCATION, RESPONSE },
	{ "http.server", "", 0, TG_HTTP_SERVER, RESPONSE },
	{ "dns.query dns_query", "", 0, TG_DNS_QUERIES, REQUEST },
	{ "dns.queries.rrname dns.query.name", "", 0, TG_DNS_QUERIES, EITHER },
	{ "dns.answers.rrname dns.answer.name", "", 0, TG_DNS_ANSWERS, EITHER },
	{ "dns.authorities.rrname", "", 0, TG_DNS_AUTHORITIES, EITHER },
	{ "dns.additionals.rrname", "", 0, TG_DNS_ADDITIONALS, EITHER },
	{ "tls.sni tls_sni", "", 0, TG_TLS_SNI, REQUEST },
	{ "tls.random", "", 0, TG_TLS_RANDOM, EITHER },
	{ "tls.alpn", "", 0, TG_TLS_ALPN, EITHER },
	{ "ja3.string ja3_string", "", 0, TG_TLS_JA3, REQUEST },
	{ "ja3.hash ja3_hash", "", 0, TG_TLS_JA3_HASH, REQUEST },
	{ "ja3s.string", "", 0, TG_TLS_JA3, RESPONSE },
	{ "ja3s.hash", "", 0, TG_TLS_JA3_HASH, RESPONSE },
	{ "tls.certs", "", 0, TG_TLS_CERTIFICATES, EITHER },
	{ "tls.cert_subject tls_cert_subject", "", 0, TG_TLS_SUBJECT, EITHER },
	{ "tls.cert_issuer tls_cert_issuer", "", 0, TG_TLS_ISSUER, EITHER },
	{ "tls.cert_serial tls_cert_serial", "", 0, TG_TLS_SERIAL, EITHER },
	{ "tls.cert_fingerprint tls_cert_fingerprint", "", 0, TG_TLS_FINGERPRINT, EITHER },
};

/* enum tg_field lists each protocol's fields together, in the order in which they become ready. */
static struct tg_buffer buffer_of(enum tg_field field, u8 refuses)
{
	static const struct tg_buffer groups[] = {
		{ .field = TG_TLS_CERTIFICATES, TG_TLS, TG_AFTER_HEADERS },
		{ .field = TG_TLS_SNI, TG_TLS, TG_AFTER_START },
		{ .field = TG_DNS_QUERIES, TG_DNS, TG_AFTER_START },
		{ .field = TG_HTTP_BODY, TG_HTTP, TG_IN_BODY },
		{ .field = TG_HTTP_HEADERS, TG_HTTP, TG_AFTER_HEADERS },
		{ .field = TG_HTTP_START_LINE, TG_HTTP, TG_AFTER_START },
	};
	const struct tg_buffer *group = groups;

	while (group->field > field)
		group++;
	return (struct tg_buffer){ .field = field, group->application, group->progress, refuses };
}

/* Each mention of such a field may match another of its values. */
static bool has_many_values(enum tg_field field)
{
	return field == TG_HTTP_EACH_HEADER || field == TG_HTTP_FILE || field == TG_TLS_ALPN ||
	       field == TG_TLS_CERTIFICATES || (field >= TG_DNS_QUERIES && field <= TG_DNS_TYPES);
}

bool tg_parse_application(struct tg_parser *parser, const char *name)
{
	static const char *const spellings[TG_APPLICATIONS] = {
		[TG_HTTP] = "http http1", [TG_DNS] = "dns", [TG_TLS] = "tls", [TG_SSH] = "ssh",
		[TG_SMTP] = "smtp",	  [TG_FTP] = "ftp", [TG_SMB] = "smb",
	};

	for (int application = TG_HTTP; application < TG_APPLICATIONS; application++)
		if (tg_index(name, spellings[application]) >= 0) {
			parser->rule->application = application;
			parser->rule->proto = application == TG_DNS ? 0 : TG_TCP;
			return true;
		}
	return false;
}

static u32 buffer_number(struct tg_ruleset *set, struct tg_buffer buffer)
{
	tg_each(known, set->buffers)
		if (!memcmp(known, &buffer, offsetof(struct tg_buffer, prefilter)))
			return known - set->buffers.items;
	*tg_push(set->buffers) = buffer;
	return set->buffers.count - 1;
}

/* With @anew, the rule gets another clause even if it has one for this buffer. */
static u32 clause_for(struct tg_parser *parser, struct tg_buffer buffer, bool anew)
{
	struct tg_span *clauses = &parser->rule->clauses;
	u32 number = buffer_number(parser->set, buffer);

	for (u32 i = clauses->count; i && !anew; i--)
		if (parser->set->clauses.items[clauses->first + i - 1].buffer == number)
			return i;
	if (clauses->count == TG_MAX_STEPS) {
		tg_decline(parser->source, "names more than %d buffers", TG_MAX_STEPS);
		return clauses->count;
	}
	tg_push(parser->set->clauses)->buffer = number;
	return ++clauses->count;
}

u32 tg_current_clause(struct tg_parser *parser)
{
	struct tg_rule_notes *notes = &parser->notes;

	if (notes->sticky.field)
		notes->clause =
			clause_for(parser, notes->sticky, has_many_values(notes->sticky.field));
	notes->sticky.field = TG_PAYLOAD;
	return notes->clause;
}

static enum tg_field sticky_field(const struct tg_parser *parser)
{
	const struct tg_ruleset *set = parser->set;
	u32 clause = parser->notes.clause;

	if (!clause)
		return parser->notes.sticky.field;
	return set->buffers
		.items[set->clauses.items[parser->rule->clauses.first + clause - 1].buffer]
		.field;
}

static u32 clause_named(struct tg_parser *parser, const struct buffer_name *name)
{
	if (sticky_field(parser) == name->field)
		return tg_current_clause(parser);
	return clause_for(parser, buffer_of(name->field, name->refuses), false);
}

u32 tg_clause_of_flag(struct tg_parser *parser, char flag)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].pcre_flag == flag)
			return clause_named(parser, &names[i]);
	return 0;
}

static void move_last_content(struct tg_parser *parser, const struct buffer_name *name)
{
	size_t step = parser->notes.content - 1 - parser->rule->steps.first;

	if (!parser->notes.content)
		tg_fail(parser, "%s needs a content before it", name->modifier);
	if (step < TG_MAX_STEPS)
		parser->notes.clause_of[step] = clause_named(parser, name);
}

static void choose(struct tg_parser *parser, struct tg_buffer sticky)
{
	/* A buffer that nothing was tested in gets an empty clause, for which the rule is declined.
	 */
	tg_current_clause(parser);
	parser->notes.sticky = sticky;
	parser->notes.has_sticky |= sticky.field != TG_PAYLOAD;
	parser->notes.clause = 0;
	parser->notes.in_decoded = false;
}

bool tg_parse_buffer(struct tg_parser *parser, const char *word)
{
	for (const struct buffer_name *name = names; name < names + ARRAY_SIZE(names); name++) {
		if (tg_index(word, name->sticky) >= 0)
			choose(parser, buffer_of(name->field, name->refuses));
		else if (tg_index(word, name->modifier) >= 0)
			move_last_content(parser, name);
		else
			continue;
		return true;
	}
	return false;
}

void tg_finish_buffers(struct tg_parser *parser)
{
	struct tg_rule *rule = parser->rule;
	bool has_file = false;

	if (parser->notes.sticky.field)
		tg_decline(parser->source, "names a buffer and tests nothing in it");
	for (u32 i = 0; i < rule->clauses.count; i++) {
		u32 number = parser->set->clauses.items[rule->clauses.first + i].buffer;
		const struct tg_buffer *buffer = &parser->set->buffers.items[number];

		rule->refuses |= buffer->refuses;
		rule->progress = max_t(u8, rule->progress, buffer->progress);
		if (buffer->field == TG_HTTP_FILE && !buffer->refuses)
			has_file = true;
		else if (!rule->application)
			rule->application = buffer->application;
		else if (rule->application != buffer->application)
			tg_decline(parser->source, "names a buffer of another protocol");
	}
	if (has_file && rule->application != TG_HTTP)
		tg_decline(parser->source, "file.data is supported only in rules for HTTP");
}

static void parse_pkt_data(struct tg_parser *parser, char *value)
{
	choose(parser, (struct tg_buffer){ .field = TG_PAYLOAD });
}

static void parse_transform(struct tg_parser *parser, char *value)
{
	u8 *transforms = parser->notes.sticky.transforms;
	size_t used = strnlen((char *)transforms, TG_MAX_TRANSFORMS);

	if (!parser->notes.sticky.field || used == TG_MAX_TRANSFORMS)
		tg_decline(parser->source, "%s has to follow a buffer's name, as one of at most %d",
			   parser->keyword->name, TG_MAX_TRANSFORMS);
	else
		transforms[used] = parser->keyword->detail;
}

static void add_size_test(struct tg_parser *parser, u32 clause, char *value)
{
	struct tg_check check = { 0 };
	struct tg_step *step;

	tg_parse_comparison(parser, &check, value, ~0u);
	step = tg_add_step_to(parser, TG_SIZE_TEST, clause);
	step->op = check.op;
	step->flags = check.negated ? TG_NEGATED : 0;
	step->operand[TG_VALUE] = check.a;
	step->operand[TG_SIZE] = check.b;
}

static void parse_bsize(struct tg_parser *parser, char *value)
{
	if (!tg_current_clause(parser))
		tg_reject(parser, value, "a buffer's name before it");
	add_size_test(parser, tg_current_clause(parser), value);
}

static void parse_urilen(struct tg_parser *parser, char *value)
{
	char *size = tg_next(&value, ",");
	bool raw = value && tg_choice(parser, tg_trim(value), "norm raw");

	add_size_test(parser, tg_clause_of_flag(parser, raw ? 'I' : 'U'), size);
}

static void parse_uricontent(struct tg_parser *parser, char *value)
{
	tg_parse_content(parser, value);
	tg_parse_buffer(parser, "http_uri");
}

static void parse_base64_decode(struct tg_parser *parser, char *value)
{
	struct tg_step *step = tg_add_step(parser, TG_BASE64);
	char *word;

	if (parser->notes.decoded_clause)
		tg_decline(parser->source, "has more than one base64_decode");
	/* After a modifier such as http_uri, it reads that content's buffer. */
	if (!parser->notes.has_sticky && parser->rule->clauses.count)
		tg_decline(parser->source, "base64_decode is supported only with sticky buffers");
	parser->notes.decoded_clause = parser->notes.clause + 1;
	while ((word = tg_next(&value, ",")))
		if (tg_skip(&word, "bytes"))
			step->operand[TG_SIZE] = tg_number(parser, word, 10, 0, 0xffffffff);
		else if (tg_skip(&word, "offset"))
			step->operand[TG_OFFSET] = tg_number(parser, word, 10, 0, 0xffffffff);
		else if (tg_choice(parser, word, "relative") == 0)
			step->flags |= TG_RELATIVE;
}

static void parse_base64_data(struct tg_parser *parser, char *value)
{
	if (!parser->notes.decoded_clause)
		tg_fail(parser, "base64_data needs a base64_decode before it");
	parse_pkt_data(parser, value);
	parser->notes.clause = parser->notes.decoded_clause - 1;
	parser->notes.in_decoded = true;
}

/* A field that is a number holds it in one or two bytes, for a byte_test to compare. */
static void add_number_test(struct tg_parser *parser, u32 clause, u8 op, bool negated, u32 value)
{
	struct tg_step *step = tg_add_step_to(parser, TG_BYTE_TEST, clause);
	int field = parser->keyword->detail;

	step->op = op;
	step->flags = negated ? TG_NEGATED : 0;
	step->operand[TG_SIZE] = field == TG_DNS_OPCODE || field == TG_DNS_RCODE ? 1 : 2;
	step->operand[TG_VALUE] = value;
}

static u32 number_clause(struct tg_parser *parser)
{
	return clause_for(parser, buffer_of(parser->keyword->detail, EITHER), true);
}

static void parse_dns_number(struct tg_parser *parser, char *value)
{
	struct tg_check check = { 0 };
	u32 clause;

	tg_parse_comparison(parser, &check, value, 65535);
	if (check.op == TG_BETWEEN && check.negated)
		tg_reject(parser, value, "a range without '!'");
	clause = number_clause(parser);
	if (check.op == TG_BETWEEN) {
		add_number_test(parser, clause, TG_LESS, false, check.b);
		check.op = TG_GREATER;
	}
	add_number_test(parser, clause, check.op, check.negated, check.a);
}

static void parse_tls_version(struct tg_parser *parser, char *value)
{
	u32 minor = tg_choice(parser, value, "1.0 1.1 1.2 1.3");

	add_number_test(parser, number_clause(parser), TG_EQUAL, false, 0x0301 + minor);
}

const struct tg_keyword tg_buffer_keywords[] = {
	{ "pkt_data", parse_pkt_data, 0, TG_BARE },
	{ "bsize", parse_bsize, 0, 0 },
	{ "urilen", parse_urilen, 0, 0 },
	{ "uricontent", parse_uricontent, 0, TG_ALWAYS | TG_STRICT },
	{ "base64_decode", parse_base64_decode, 0, TG_BARE },
	{ "base64_data", parse_base64_data, 0, TG_BARE },
	{ "dns.opcode", parse_dns_number, TG_DNS_OPCODE, 0 },
	{ "dns.rcode", parse_dns_number, TG_DNS_RCODE, 0 },
	{ "dns.rrtype", parse_dns_number, TG_DNS_TYPES, 0 },
	{ "tls.version", parse_tls_version, TG_TLS_VERSION, 0 },
	{ "dotprefix", parse_transform, TG_DOTPREFIX, TG_BARE },
	{ "to_lowercase", parse_transform, TG_TO_LOWERCASE, TG_BARE },
	{ "to_uppercase", parse_transform, TG_TO_UPPERCASE, TG_BARE },
	{ "header_lowercase", parse_transform, TG_HEADER_LOWERCASE, TG_BARE },
	{ "strip_whitespace", parse_transform, TG_STRIP_WHITESPACE, TG_BARE },
	{ "compress_whitespace", parse_transform, TG_COMPRESS_WHITESPACE, TG_BARE },
	{ "url_decode", parse_transform, TG_URL_DECODE, TG_BARE },
	{ "to_md5", parse_transform, TG_TO_MD5, TG_BARE },
	{ "to_sha1", parse_transform, TG_TO_SHA1, TG_BARE },
	{ "to_sha256", parse_transform, TG_TO_SHA256, TG_BARE },
	{ 0 },
};
