// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Tries the rules on a packet. A GSO packet is judged segment by segment, each in the window that
 * Suricata would give it, so offloads change no verdict. Speed comes from one scan for literals
 * over the whole packet, which lets the segments without any skip nearly all rules.
 */
#include "header.h"
#include "stages.h"

/* Offsets from the payload's start. */
struct window {
	s32 start, end;
};

/* What a rule leaves to do for the segment. */
enum outcome {
	GO_ON,
	STOP,
};

static const struct tg_rule *rule_at(const struct tg_worker *worker, u32 id)
{
	return tg_item(worker->image, TG_RULES, struct tg_rule, id);
}

bool tg_literal_found(struct tg_worker *worker, u32 id, u32 at)
{
	const struct tg_image *image = worker->image;
	struct tg_span rules = tg_item(image, TG_LITERALS, struct tg_literal, id)->rules;

	if (tg_literal_settled(worker, id))
		return false;
	worker->literal_stamps[id] = worker->direction;
	for (u32 i = 0; i < rules.count; i++) {
		u32 rule_id = *tg_item(image, TG_LITERAL_RULES, u32, rules.first + i);
		const struct tg_rule *rule = rule_at(worker, rule_id);
		/* A stream's state may change while this literal is still in its window. */
		u16 lasting = worker->job.state & (TG_TO_SERVER | TG_TO_CLIENT);

		if (rule->refuses & lasting || !tg_header_fits(image, rule, &worker->job.packet))
			continue;
		worker->literal_stamps[id] = worker->scan;
		worker->found = true;
		worker->found_at = at;
		if (!worker->collecting)
			return true;
		if (!(rule->refuses & worker->job.state))
			worker->marked[rule_id / 64] |= 1ULL << rule_id % 64;
	}
	return false;
}

static bool scan(struct tg_worker *worker, s32 start, s32 end, bool collecting)
{
	worker->scan++;
	worker->collecting = collecting;
	worker->found = false;
	if (end - start >= TG_GRAM && worker->image->section[TG_LITERALS].count)
		worker->hooks.scan(worker, worker->job.payload + start, end - start);
	return worker->found;
}

/* How far from the segment in turn the packet is free of literals that matter. */
static s32 clear_until(struct tg_worker *worker)
{
	const struct tg_job *job = &worker->job;
	s32 start = job->segment, end = job->len + job->after;

	if (job->in_stream)
		start = max_t(s32, start - (TG_MAX_LITERAL - 1), -(s32)job->before);
	return scan(worker, start, end, false) ? start + (s32)worker->found_at - 1 : end;
}

/* Merges the direct rules with those that the last scan marked, in order. */
static u32 list_candidates(struct tg_worker *worker, u32 direct)
{
	u32 count = 0;

	for (u32 i = 0; i < direct; i++)
		worker->marked[worker->direct[i] / 64] |= 1ULL << worker->direct[i] % 64;
	for (u32 word = 0; word * 64 < worker->image->section[TG_RULES].count; word++) {
		for (u64 bits = worker->marked[word]; bits; bits &= bits - 1)
			worker->candidates[count++] = word * 64 + __builtin_ctzll(bits);
		worker->marked[word] = 0;
	}
	return count;
}

static struct window window_of_segment(const struct tg_worker *worker)
{
	const struct tg_job *job = &worker->job;
	struct window window = { job->segment, job->segment + job->segment_len };

	if (job->in_stream) {
		s32 history = max_t(s32, TG_CHUNK - (s32)job->segment_len, worker->image->overlap);

		window.start = max_t(s32, window.start - history, -(s32)job->before);
		if ((u32)window.end == job->len)
			window.end += job->after;
	}
	return window;
}

static enum tg_answer matches_in(struct tg_worker *worker, const struct tg_rule *rule, s32 start,
				 s32 end)
{
	if (start == end)
		return TG_NO;
	return tg_payload_matches(worker, rule, worker->job.payload + start, end - start);
}

/* Whether the bytes on one side of the segment matched before it came, with no help from it. */
static bool matched_earlier(struct tg_worker *worker, const struct tg_rule *rule,
			    struct window window)
{
	const struct tg_job *job = &worker->job;
	s32 start = job->segment, end = start + job->segment_len;

	if (!job->fresh)
		return true;
	if (matches_in(worker, rule, window.start, start) != TG_YES &&
	    (rule->flags & TG_ON_PACKET || matches_in(worker, rule, end, window.end) != TG_YES))
		return false;
	return matches_in(worker, rule, start, end) != TG_YES;
}

static enum tg_answer matches(struct tg_worker *worker, const struct tg_rule *rule,
			      struct window window, bool *in_stream)
{
	const struct tg_job *job = &worker->job;
	s32 start = job->segment, end = start + job->segment_len;

	if (rule->checks.count && !tg_checks_hold(worker, rule))
		return TG_NO;
	if (!rule->steps.count)
		return TG_YES;
	if (job->in_stream && rule->flags & TG_ON_STREAM) {
		enum tg_answer answer = matches_in(worker, rule, window.start, window.end);

		*in_stream = answer == TG_YES;
		if (*in_stream && rule->flags & TG_ONCE && matched_earlier(worker, rule, window))
			return TG_NO;
		if (answer != TG_NO || !(rule->flags & TG_ON_PACKET) ||
		    (window.start == start && window.end == end))
			return answer;
	}
	return rule->flags & TG_ONLY_STREAM ? TG_NO : matches_in(worker, rule, start, end);
}

/* A drop rule that cannot be decided fails closed. */
static void give_up(struct tg_worker *worker, const struct tg_rule *rule, enum tg_verdict *verdict)
{
	tg_count(worker->counters.undecided, 1);
	if (rule->action == TG_DROP && *verdict == TG_ACCEPTED)
		*verdict = TG_UNINSPECTED;
}

static enum outcome try_rule(struct tg_worker *worker, const struct tg_rule *rule,
			     struct window window, enum tg_verdict *verdict)
{
	struct tg_flow *flow = worker->job.flow;
	enum tg_tallied tallied = TG_ACT;
	bool in_stream = false;
	enum tg_answer answer = matches(worker, rule, window, &in_stream);

	if (answer == TG_NO)
		return GO_ON;
	if (answer == TG_YES) {
		tg_apply_effects(worker, rule);
		if (rule->threshold)
			tallied = tg_threshold(worker, rule);
	}
	if (answer == TG_GAVE_UP || tallied == TG_NO_ROOM) {
		give_up(worker, rule, verdict);
		return GO_ON;
	}
	if (tallied == TG_HOLD_BACK)
		return GO_ON;
	if (flow && (in_stream || rule->flags & TG_WHOLE_FLOW)) {
		flow->blocked |= rule->action == TG_DROP;
		flow->passed |= rule->action == TG_PASS;
	}
	if (rule->action == TG_DROP)
		*verdict = TG_DROPPED;
	if (tallied == TG_ACT && !(rule->flags & TG_SILENT)) {
		tg_count(worker->counters.alerts, 1);
		if (worker->hooks.alert)
			worker->hooks.alert(worker, rule);
	}
	return rule->action == TG_PASS ? STOP : GO_ON;
}

enum tg_verdict tg_inspect(struct tg_worker *worker)
{
	struct tg_job *job = &worker->job;
	struct tg_stream *stream = job->in_stream ? &job->flow->stream[job->side] : NULL;
	u32 direct = tg_select_direct(worker), size = job->segment_size ?: job->len;
	enum tg_verdict verdict = TG_ACCEPTED;
	bool hot = stream && stream->hot;
	s32 clear = -1;

	/* The top bit keeps it apart from the numbers of scans. */
	if (job->flow)
		worker->direction = 1ULL << 63 | job->flow->id << 1 | job->side;
	job->segment = 0;
	do {
		const u32 *rules = worker->direct;
		struct window window;
		u32 count = direct;

		job->segment_len = min_t(u32, size, job->len - job->segment);
		window = window_of_segment(worker);
		if (!hot && job->len && clear < (s32)job->segment + 1)
			clear = clear_until(worker);
		if (job->len && (hot || clear < window.end)) {
			hot = scan(worker, window.start, window.end, true);
			rules = worker->candidates;
			count = list_candidates(worker, direct);
			clear = -1;
		}
		for (u32 i = 0; i < count; i++)
			if (try_rule(worker, rule_at(worker, rules[i]), window, &verdict) == STOP)
				break;
		job->segment += job->segment_len;
	} while (job->segment < job->len && verdict == TG_ACCEPTED && !job->flow->passed);

	if (stream)
		stream->hot = hot || job->segment < job->len;
	return verdict;
}
