// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "inspect.h"
#include "header.h"

/* Offsets from the payload's start. */
struct window {
	s32 start, end;
};

static bool fits_application(const struct tg_job *job, const struct tg_rule *rule)
{
	return !rule->application || (job->flow && job->flow->application == rule->application);
}

static bool on_literal(struct tg_scan *scan, u32 id, u32 at)
{
	struct tg_inspector *inspector = (struct tg_inspector *)scan;
	const struct tg_job *job = inspector->job;
	const struct tg_image *image = job->image;
	struct tg_span rules = tg_item(image, TG_LITERALS, struct tg_literal, id)->rules;

	scan->stamps[id] = scan->direction;
	for (u32 i = 0; i < rules.count; i++) {
		u32 rule_id = *tg_item(image, TG_LITERAL_RULES, u32, rules.first + i);
		const struct tg_rule *rule = tg_rule_at(image, rule_id);
		/* Direction only: other state may change while the literal is in the window. */
		u16 direction = job->state & (TG_TO_SERVER | TG_TO_CLIENT);

		if (rule->refuses & direction || !fits_application(job, rule) ||
		    !tg_header_fits(image, rule, &job->packet))
			continue;
		scan->stamps[id] = scan->number;
		inspector->found = true;
		inspector->found_at = at;
		if (!inspector->collecting)
			return true;
		if (!(rule->refuses & job->state))
			inspector->marked[rule_id / 64] |= 1ULL << rule_id % 64;
	}
	return false;
}

bool tg_inspector_init(struct tg_inspector *inspector, const struct tg_image *image, u64 seed)
{
	size_t rules = image->payload_rules + 1;

	inspector->scan = (struct tg_scan){
		.image = image,
		.stamps = tg_table_alloc((image->section[TG_LITERALS].count + 1) * sizeof(u64)),
		.found = on_literal,
	};
	inspector->matcher.image = image;
	inspector->matcher.hooks = inspector->actions.hooks = &inspector->hooks;
	inspector->marked = tg_table_alloc((rules / 64 + 1) * sizeof(u64));
	inspector->candidates = tg_table_alloc(rules * sizeof(u32));
	if (inspector->application)
		inspector->application_state = inspector->application->open(inspector);
	return tg_selector_init(&inspector->selector, image, seed) && inspector->scan.stamps &&
	       inspector->marked && inspector->candidates;
}

void tg_inspector_free(struct tg_inspector *inspector)
{
	if (inspector->application)
		inspector->application->close(inspector->application_state);
	tg_selector_free(&inspector->selector);
	tg_table_free(inspector->scan.stamps);
	tg_table_free(inspector->marked);
	tg_table_free(inspector->candidates);
}

static bool scan(struct tg_inspector *inspector, s32 start, s32 end, bool collecting)
{
	const struct tg_prefilter *prefilter = &inspector->job->image->payload;
	const u8 *data = inspector->job->payload + start;

	inspector->scan.number++;
	inspector->collecting = collecting;
	inspector->found = false;
	if (end - start < TG_GRAM || !prefilter->literals.count)
		return false;
	if (inspector->hooks.scan)
		inspector->hooks.scan(inspector->hooks.context, &inspector->scan, data,
				      end - start);
	else
		tg_scan_grams(&inspector->scan, prefilter, data, end - start);
	return inspector->found;
}

/* How far from the current segment the packet is free of literals that matter. */
static s32 clear_until(struct tg_inspector *inspector, const struct tg_job *job)
{
	s32 start = job->segment, end = job->len + job->after;

	if (job->in_stream)
		start = max_t(s32, start - (TG_MAX_LITERAL - 1), -(s32)job->before);
	return scan(inspector, start, end, false) ? start + (s32)inspector->found_at - 1 : end;
}

/* Merges the direct rules with those that the last scan marked, in order. */
static u32 list_candidates(struct tg_inspector *inspector, u32 direct)
{
	const u32 *rules = inspector->selector.rules;
	u64 *marked = inspector->marked;
	u32 count = 0;

	for (u32 i = 0; i < direct; i++)
		marked[rules[i] / 64] |= 1ULL << rules[i] % 64;
	for (u32 word = 0; word * 64 < inspector->job->image->payload_rules; word++) {
		for (u64 bits = marked[word]; bits; bits &= bits - 1)
			inspector->candidates[count++] = word * 64 + __builtin_ctzll(bits);
		marked[word] = 0;
	}
	return count;
}

static struct window window_around(const struct tg_job *job, struct window segment)
{
	struct window window = segment;

	if (job->in_stream) {
		s32 history =
			max_t(s32, TG_CHUNK - (segment.end - segment.start), job->image->overlap);

		window.start = max_t(s32, window.start - history, -(s32)job->before);
		if ((u32)window.end == job->len)
			window.end += job->after;
	}
	return window;
}

static enum tg_answer matches_in(struct tg_matcher *matcher, const struct tg_job *job,
				 const struct tg_rule *rule, s32 start, s32 end)
{
	if (start == end)
		return TG_NO;
	return tg_steps_match(matcher, rule->steps, job->payload + start, end - start, false);
}

/* Tries the stream's window, then the segment alone, as far as the rule allows each. */
static enum tg_answer matches_segment(struct tg_matcher *matcher, const struct tg_job *job,
				      const struct tg_rule *rule, struct window segment,
				      bool *in_stream)
{
	if (job->in_stream && rule->flags & TG_ON_STREAM) {
		struct window window = window_around(job, segment);
		enum tg_answer answer = matches_in(matcher, job, rule, window.start, window.end);

		*in_stream = answer == TG_YES;
		if (answer != TG_NO || !(rule->flags & TG_ON_PACKET) ||
		    (window.start == segment.start && window.end == segment.end))
			return answer;
	}
	if (rule->flags & TG_ONLY_STREAM)
		return TG_NO;
	return matches_in(matcher, job, rule, segment.start, segment.end);
}

enum tg_answer tg_payload_matches(struct tg_inspector *inspector, const struct tg_job *job,
				  const struct tg_rule *rule)
{
	u32 size = job->segment_size ?: job->len;
	enum tg_answer answer = TG_NO;
	bool in_stream;

	for (u32 at = 0; at < job->len && answer == TG_NO; at += size)
		answer = matches_segment(&inspector->matcher, job, rule,
					 (struct window){ at, min_t(u32, at + size, job->len) },
					 &in_stream);
	return answer;
}

/* Whether the bytes on one side of the segment match without it, and it does not match alone. */
static bool matches_beside(struct tg_matcher *matcher, const struct tg_job *job,
			   const struct tg_rule *rule, struct window segment)
{
	struct window window = window_around(job, segment);

	if (matches_in(matcher, job, rule, window.start, segment.start) != TG_YES &&
	    (rule->flags & TG_ON_PACKET ||
	     matches_in(matcher, job, rule, segment.end, window.end) != TG_YES))
		return false;
	return matches_in(matcher, job, rule, segment.start, segment.end) != TG_YES;
}

/*
 * Whether a match in the stream has been reported before, and is merely still in the window. The
 * stream remembers its latest matches for this. One that it has forgotten is reported again.
 */
static bool is_repeat(struct tg_matcher *matcher, const struct tg_job *job, u32 id,
		      struct window segment)
{
	struct tg_stream *stream = &job->flow->stream[job->side];
	s32 start = window_around(job, segment).start;
	u32 at = 0;

	while (at < TG_RECENT_ALERTS - 1 && stream->recent[at].rule != id + 1)
		at++;
	if (stream->recent[at].rule == id + 1 &&
	    (s32)(stream->recent[at].position - (u32)job->position) > start &&
	    (!job->fresh || matches_beside(matcher, job, tg_rule_at(job->image, id), segment)))
		return true;
	memmove(stream->recent + 1, stream->recent, at * sizeof(*stream->recent));
	stream->recent[0].rule = id + 1;
	stream->recent[0].position = job->position + segment.end;
	return false;
}

static void try_rule(struct tg_inspector *inspector, struct tg_job *job, u32 id)
{
	struct window segment = { job->segment, job->segment + job->segment_len };
	const struct tg_rule *rule = tg_rule_at(job->image, id);
	enum tg_answer answer = TG_YES;
	bool in_stream = false;

	if (!fits_application(job, rule))
		return;
	if (rule->checks.count && !tg_checks_hold(inspector->actions.trackers, job, rule))
		return;
	if (rule->steps.count)
		answer = matches_segment(&inspector->matcher, job, rule, segment, &in_stream);
	if (answer == TG_NO || (in_stream && rule->flags & TG_ONCE &&
				is_repeat(&inspector->matcher, job, id, segment)))
		return;
	tg_record_match(&inspector->actions, job, id, answer, in_stream);
}

void tg_inspect(struct tg_inspector *inspector, struct tg_job *job)
{
	const struct tg_application_stage *application = job->flow ? inspector->application : NULL;
	struct tg_stream *stream = job->in_stream ? &job->flow->stream[job->side] : NULL;
	u32 direct, size = job->segment_size ?: job->len;
	bool hot;
	s32 clear = -1;

	inspector->job = job;
	if (application)
		application->identify(inspector->application_state, job);
	/* The top bit keeps a flow's stamp apart from the stamps of scans. */
	if (job->flow)
		inspector->scan.direction =
			1ULL << 63 | job->flow->id << 9 | job->flow->application << 1 | job->side;
	hot = stream && stream->hot;
	direct = tg_select_direct(&inspector->selector, job);
	job->verdict = TG_ACCEPTED;
	job->segment = 0;
	do {
		const u32 *rules = inspector->selector.rules;
		struct window window;
		u32 count = direct;

		job->segment_len = min_t(u32, size, job->len - job->segment);
		job->segment_passed = false;
		window = window_around(
			job, (struct window){ job->segment, job->segment + job->segment_len });
		if (!hot && job->len && clear < (s32)job->segment + 1)
			clear = clear_until(inspector, job);
		if (job->len && (hot || clear < window.end)) {
			hot = scan(inspector, window.start, window.end, true);
			rules = inspector->candidates;
			count = list_candidates(inspector, direct);
			clear = -1;
		}
		for (u32 i = 0; i < count; i++)
			try_rule(inspector, job, rules[i]);
		if (application && job->segment + job->segment_len == job->len)
			application->inspect(inspector->application_state, job);
		if (inspector->actions.count)
			tg_act(&inspector->actions, job);
		job->bypassed += job->segment_passed ? job->segment_len : 0;
		job->segment += job->segment_len;
	} while (job->segment < job->len && job->verdict == TG_ACCEPTED && !job->flow->passed);

	if (job->verdict == TG_ACCEPTED)
		job->bypassed += job->len - job->segment;
	if (stream)
		stream->hot = hot || job->segment < job->len;
}
