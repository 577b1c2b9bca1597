// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "match.h"
#include "../core/header.h"
#include "../rules/list.h"
#include "transform.h"

/*
 * A body's candidates are tried again for each packet of it. Past the first of these many bytes,
 * alert rules wait for the message's end. Past the second, the rest of the flow is refused.
 */
#define MUCH_WORK (64u << 20)
#define MAX_WORK (512u << 20)

struct candidate {
	u32 rule;
	/* A content that the rule needs and the body lacked, and how far the body was searched. */
	u32 missing_step, searched;
	bool head_matched, payload_matched, reported;
};

/* Which of the matcher's values are those of one buffer. */
struct cached {
	u64 round;
	struct tg_span values;
};

typedef tg_list(u32) buffer_list;

struct tg_message_matcher {
	struct tg_scan scan; /* first, so that its callback can find the rest */
	struct tg_inspector *inspector;
	buffer_list buffers[TG_APPLICATIONS]
			   [2]; /* those that name candidates, for each direction */
	tg_list(u32) named;	/* the rules that the prefilters have named */
	u64 *named_in;		/* for each rule, the last round that named it */
	tg_list(struct candidate) kept;
	struct cached fields[TG_FIELDS], *transformed;

	/* For the call of tg_match_message() in progress: */
	u64 round;
	const struct tg_protocol *protocol;
	struct tg_parsing *parsing;
	struct tg_transaction *transaction;
	struct tg_job *job;
	struct tg_values values;
};

static const struct tg_buffer *buffer_at(const struct tg_image *image, u32 id)
{
	return tg_item(image, TG_BUFFERS, struct tg_buffer, id);
}

/* Returns whether any rule in the @section's list can match in this direction of this flow. */
static bool name_rules(struct tg_message_matcher *m, enum tg_section section, struct tg_span list)
{
	const struct tg_job *job = m->job;
	const u32 *ids = tg_item(job->image, section, u32, list.first);
	u16 lasting = job->state & (TG_TO_SERVER | TG_TO_CLIENT | TG_IPV4 | TG_IPV6);
	bool any = false;

	for (u32 i = 0; i < list.count; i++) {
		const struct tg_rule *rule = tg_rule_at(job->image, ids[i]);

		if (rule->refuses & lasting || !tg_header_fits(job->image, rule, &job->packet))
			continue;
		any = true;
		if (m->named_in[ids[i]] != m->round)
			*tg_push(m->named) = ids[i];
		m->named_in[ids[i]] = m->round;
	}
	return any;
}

static bool on_literal(struct tg_scan *scan, u32 id, u32 at)
{
	struct tg_span rules = tg_item(scan->image, TG_LITERALS, struct tg_literal, id)->rules;
	bool any = name_rules((struct tg_message_matcher *)scan, TG_LITERAL_RULES, rules);

	scan->stamps[id] = any ? scan->number : scan->direction;
	return false;
}

struct tg_message_matcher *tg_message_matcher_new(struct tg_inspector *inspector)
{
	const struct tg_image *image = inspector->scan.image;
	struct tg_message_matcher *m = tg_must(calloc(1, sizeof(*m)));
	u32 buffers = image->section[TG_BUFFERS].count;

	/* The payload's literals have other numbers than the buffers', so they can share the
	 * stamps. */
	m->scan = (struct tg_scan){ image, inspector->scan.stamps, .found = on_literal };
	m->inspector = inspector;
	m->named_in = tg_must(calloc(image->section[TG_RULES].count + 1, sizeof(u64)));
	m->transformed = tg_must(calloc(buffers + 1, sizeof(*m->transformed)));
	for (u32 id = 0; id < buffers; id++) {
		const struct tg_buffer *buffer = buffer_at(image, id);

		if (!buffer->prefilter.literals.count && !buffer->prefilter.direct.count)
			continue;
		if (!(buffer->refuses & TG_TO_CLIENT))
			*tg_push(m->buffers[buffer->application][false]) = id;
		if (!(buffer->refuses & TG_TO_SERVER))
			*tg_push(m->buffers[buffer->application][true]) = id;
	}
	return m;
}

void tg_message_matcher_free(struct tg_message_matcher *m)
{
	for (int application = 0; application < TG_APPLICATIONS; application++) {
		free(m->buffers[application][false].items);
		free(m->buffers[application][true].items);
	}
	free(m->named.items);
	free(m->named_in);
	free(m->kept.items);
	free(m->transformed);
	free(m);
}

bool tg_has_rules_for(const struct tg_message_matcher *m, enum tg_application application)
{
	return m->buffers[application][false].count || m->buffers[application][true].count;
}

void tg_transaction_reset(struct tg_memory *memory, struct tg_transaction *transaction)
{
	tg_bytes_free(memory, &transaction->candidates);
	*transaction = (struct tg_transaction){ 0 };
}

static struct tg_span values_of_field(struct tg_message_matcher *m, enum tg_field field)
{
	struct cached *cached = &m->fields[field];
	u32 first = m->values.count;

	if (cached->round != m->round) {
		m->protocol->get(m->parsing, field, &m->values);
		*cached = (struct cached){ m->round, { first, m->values.count - first } };
	}
	return cached->values;
}

static struct tg_span values_of(struct tg_message_matcher *m, u32 id)
{
	const struct tg_buffer *buffer = buffer_at(m->job->image, id);
	struct tg_span plain = values_of_field(m, buffer->field);
	struct cached *cached = &m->transformed[id];
	u32 first = m->values.count;

	if (!buffer->transforms[0])
		return plain;
	if (cached->round == m->round)
		return cached->values;
	for (u32 i = 0; i < plain.count; i++) {
		struct tg_view value = m->values.items[plain.first + i];

		for (int n = 0; n < TG_MAX_TRANSFORMS && buffer->transforms[n]; n++)
			value = tg_transform(buffer->transforms[n], value, &m->values);
		m->transaction->work += value.len;
		tg_add_value(&m->values, value);
	}
	*cached = (struct cached){ m->round, { first, m->values.count - first } };
	return cached->values;
}

/* Whether the buffer's one value is the body itself, which only ever grows at its end. */
static bool is_whole_body(const struct tg_message_matcher *m, const struct tg_buffer *buffer,
			  struct tg_span values)
{
	return buffer->progress == TG_IN_BODY && !buffer->transforms[0] && values.count == 1 &&
	       m->values.items[values.first].len == m->transaction->message.body_len;
}

static void scan_buffer(struct tg_message_matcher *m, u32 id)
{
	const struct tg_buffer *buffer = buffer_at(m->job->image, id);
	struct tg_span values = values_of(m, id);
	u32 seen = is_whole_body(m, buffer, values) ? m->transaction->matched.body_len : 0;

	if (values.count && !seen)
		name_rules(m, TG_DIRECT_RULES, buffer->prefilter.direct);
	for (u32 i = 0; buffer->prefilter.literals.count && i < values.count; i++) {
		struct tg_view value = m->values.items[values.first + i];

		tg_cut(&value, seen - min_t(u32, seen, TG_MAX_LITERAL - 1));
		m->transaction->work += value.len;
		tg_scan_grams(&m->scan, &buffer->prefilter, value.data, value.len);
	}
}

static bool is_news(const struct tg_transaction *transaction, enum tg_progress ready_at)
{
	const struct tg_message *now = &transaction->message, *before = &transaction->matched;

	if (ready_at == TG_IN_BODY)
		return now->body_len > before->body_len;
	return now->progress >= ready_at && (before->progress < ready_at || now->extended);
}

static bool contains(const struct tg_image *image, struct tg_view body, u32 from, u32 step_id)
{
	const struct tg_step *step = tg_item(image, TG_STEPS, struct tg_step, step_id);

	tg_cut(&body, from - min_t(u32, from, step->text.count - 1));
	return tg_find(body.data, body.len, tg_item(image, TG_BYTES, u8, step->text.first),
		       step->text.count, step->flags & TG_NOCASE);
}

/*
 * Whether some content of the clause is nowhere in the body yet. The candidate remembers where that
 * search stands, so a growing body is searched once, and not again for each packet.
 */
static bool lacks_content(const struct tg_image *image, const struct tg_clause *clause,
			  struct tg_view body, struct candidate *candidate)
{
	for (u32 id = clause->steps.first; id < clause->steps.first + clause->steps.count; id++) {
		const struct tg_step *step = tg_item(image, TG_STEPS, struct tg_step, id);

		if (step->kind == TG_BASE64)
			break;
		if (step->kind != TG_CONTENT || step->flags & TG_NEGATED ||
		    id < candidate->missing_step)
			continue;
		if (!contains(image, body, id == candidate->missing_step ? candidate->searched : 0,
			      id)) {
			candidate->missing_step = id;
			candidate->searched = body.len;
			return true;
		}
		candidate->missing_step = id + 1;
		candidate->searched = 0;
	}
	return false;
}

static enum tg_answer clause_matches(struct tg_message_matcher *m, const struct tg_clause *clause,
				     struct candidate *candidate)
{
	const struct tg_buffer *buffer = buffer_at(m->job->image, clause->buffer);
	bool growing =
		buffer->progress == TG_IN_BODY && m->transaction->message.progress != TG_FINISHED;
	struct tg_span values = values_of(m, clause->buffer);
	enum tg_answer best = TG_NO;

	if (growing && is_whole_body(m, buffer, values) &&
	    lacks_content(m->job->image, clause, m->values.items[values.first], candidate))
		return TG_NO;
	for (u32 i = 0; i < values.count && best != TG_YES; i++) {
		struct tg_view value = m->values.items[values.first + i];

		m->transaction->work += value.len;
		best = tg_steps_match(&m->inspector->matcher, clause->steps, value.data, value.len,
				      growing)
			       ?: best;
	}
	return best;
}

/* Tries either the clauses on the body, or all the others. */
static enum tg_answer clauses_match(struct tg_message_matcher *m, const struct tg_rule *rule,
				    struct candidate *candidate, bool on_body)
{
	const struct tg_image *image = m->job->image;
	enum tg_answer answer = TG_YES;

	for (u32 i = 0; i < rule->clauses.count && answer != TG_NO; i++) {
		const struct tg_clause *clause =
			tg_item(image, TG_CLAUSES, struct tg_clause, rule->clauses.first + i);
		enum tg_answer own;

		if ((buffer_at(image, clause->buffer)->progress == TG_IN_BODY) != on_body)
			continue;
		own = clause_matches(m, clause, candidate);
		answer = own == TG_YES ? answer : own;
	}
	return answer;
}

/* Returns whether the transaction still needs the candidate. */
static bool try_candidate(struct tg_message_matcher *m, struct candidate *candidate)
{
	const struct tg_rule *rule = tg_rule_at(m->job->image, candidate->rule);
	enum tg_answer answer = TG_YES;

	if (candidate->reported)
		return true;
	if (m->transaction->message.progress < rule->progress) {
		/*
		 * Try its payload keywords now: the packet that they match may be gone by the time
		 * that the buffers are ready.
		 */
		if (rule->steps.count && !candidate->payload_matched)
			candidate->payload_matched =
				tg_payload_matches(m->inspector, m->job, rule) == TG_YES;
		return true;
	}
	if (rule->action == TG_ALERT && m->transaction->work > MUCH_WORK &&
	    m->transaction->message.progress != TG_FINISHED)
		return true;
	if (rule->refuses & m->job->state ||
	    !tg_checks_hold(m->inspector->actions.trackers, m->job, rule))
		return true;
	if (!candidate->head_matched) {
		answer = clauses_match(m, rule, candidate, false);
		if (answer == TG_NO)
			return false;
		candidate->head_matched = answer == TG_YES;
	}
	if (answer == TG_YES && rule->steps.count && !candidate->payload_matched) {
		answer = tg_payload_matches(m->inspector, m->job, rule);
		candidate->payload_matched = answer == TG_YES;
	}
	if (answer == TG_YES)
		answer = clauses_match(m, rule, candidate, true);
	if (answer != TG_NO)
		tg_record_match(&m->inspector->actions, m->job, candidate->rule, answer, true);
	/* A drop rule that was undecided has to refuse the rest of the message too. */
	if (answer == TG_GAVE_UP && rule->action == TG_DROP)
		m->parsing->allocator.exhausted = true;
	candidate->reported = answer != TG_NO;
	return true;
}

static int by_number(const void *a, const void *b)
{
	return (*(const u32 *)a > *(const u32 *)b) - (*(const u32 *)a < *(const u32 *)b);
}

/* Takes the earlier and the new candidates together, in the rules' order. */
static void try_candidates(struct tg_message_matcher *m)
{
	const struct candidate *earlier = (const void *)m->transaction->candidates.data;
	size_t earlier_count = m->transaction->candidates.len / sizeof(*earlier), old = 0, new = 0;

	if (m->named.count > 1)
		qsort(m->named.items, m->named.count, sizeof(u32), by_number);
	m->kept.count = 0;
	while (old < earlier_count || new < m->named.count) {
		struct candidate candidate = { .rule = new < m->named.count ? m->named.items[new]
									    : ~0u };

		if (old < earlier_count && earlier[old].rule <= candidate.rule) {
			new += earlier[old].rule == candidate.rule;
			candidate = earlier[old++];
		} else {
			new ++;
		}
		if (try_candidate(m, &candidate))
			*tg_push(m->kept) = candidate;
	}
}

void tg_match_message(struct tg_message_matcher *m, const struct tg_protocol *protocol,
		      struct tg_parsing *parsing, struct tg_transaction *transaction)
{
	struct tg_message *message = &transaction->message;
	struct tg_job *job = parsing->allocator.job;

	if (message->progress == transaction->matched.progress &&
	    message->body_len == transaction->matched.body_len && !message->extended)
		return;
	m->scan.number = ++m->round;
	m->scan.direction = m->inspector->scan.direction;
	m->protocol = protocol;
	m->parsing = parsing;
	m->transaction = transaction;
	m->job = job;
	m->named.count = 0;
	tg_values_reset(&m->values);

	tg_each(id, m->buffers[job->flow->application][parsing->to_server])
		if (is_news(transaction, buffer_at(job->image, *id)->progress))
			scan_buffer(m, *id);
	try_candidates(m);

	message->extended = false;
	transaction->matched = *message;
	transaction->candidates.len = 0;
	if (message->progress != TG_FINISHED)
		tg_append(&parsing->allocator, &transaction->candidates,
			  (struct tg_view){ (const u8 *)m->kept.items,
					    m->kept.count * sizeof(struct candidate) });
	if (m->values.overflowed ||
	    (transaction->work > MAX_WORK && message->progress != TG_FINISHED)) {
		tg_count(job->thread->counters.undecided, 1);
		parsing->allocator.exhausted = true;
	}
}
