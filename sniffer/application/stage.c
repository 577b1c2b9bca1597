// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Feeds each flow's bytes to its parser, in order, and has every message matched as it grows. */
#include "application.h"
#include "identify.h"
#include "dns.h"
#include "match.h"

static const struct tg_protocol *const protocols[TG_APPLICATIONS] = {
	[TG_HTTP] = &tg_http,
	[TG_DNS] = &tg_dns,
	[TG_TLS] = &tg_tls,
};

struct session {
	const struct tg_protocol *protocol;
	struct tg_transaction transactions[2]; /* to the client, to the server */
	_Alignas(8) u8 state[];
};

static void forget_message(struct tg_memory *memory, struct session *session, bool to_server)
{
	session->protocol->forget(memory, session->state, to_server);
	tg_transaction_reset(memory, &session->transactions[to_server]);
}

static void release(struct tg_memory *memory, void *state)
{
	struct session *session = state;

	forget_message(memory, session, false);
	forget_message(memory, session, true);
	tg_give(memory, session, sizeof(*session) + session->protocol->state_size);
}

static void end_session(struct tg_job *job)
{
	if (job->flow->parser_state)
		release(&job->thread->memory, job->flow->parser_state);
	job->flow->parser_state = NULL;
}

/* The next bytes that the parser has not seen. The packet's own need no copy from the stream. */
static struct tg_view unparsed_bytes(const struct tg_job *job, const struct tg_stream *stream,
				     u64 at)
{
	struct tg_view view;

	if (job->in_stream && at - job->position < job->len) {
		view = (struct tg_view){ job->payload, job->len };
		tg_cut(&view, at - job->position);
	} else {
		view.data = tg_reassembly_peek(&stream->reassembly, at, &view.len);
	}
	return view;
}

static void identify_stream(struct tg_job *job, struct tg_stream *stream)
{
	u8 start[TG_IDENTIFYING_BYTES];
	bool early = false;
	u32 len = 0;

	while (len < sizeof(start)) {
		struct tg_view more = unparsed_bytes(job, stream, stream->parsed + len);

		if (!more.len)
			break;
		more = tg_cut(&more, sizeof(start) - len);
		memcpy(start + len, more.data, more.len);
		len += more.len;
	}
	job->flow->application = tg_identify_stream(job, (struct tg_view){ start, len }, &early);
	stream->unidentified = !early || len == sizeof(start);
	/* Earlier scans of both windows left out the literals of this protocol's rules. */
	if (job->flow->application)
		job->flow->stream[0].hot = job->flow->stream[1].hot = true;
}

/* A UDP flow's client is whoever was seen first, until its protocol says otherwise. */
static void identify_datagram(struct tg_job *job)
{
	struct tg_view datagram = { job->payload, job->len };

	job->flow->application = tg_identify_datagram(job, datagram);
	if (job->flow->application == TG_DNS && !job->flow->stream[!job->side].seen &&
	    tg_dns_is_response(datagram) == tg_to_server(job)) {
		job->flow->client = !job->flow->client;
		job->state ^= TG_TO_SERVER | TG_TO_CLIENT;
	}
}

static void identify(void *matcher, struct tg_job *job)
{
	struct tg_stream *stream = &job->flow->stream[job->side];

	if (job->flow->application || stream->unidentified || !job->len)
		return;
	if (job->in_stream)
		identify_stream(job, stream);
	else if (job->packet.proto == TG_UDP)
		identify_datagram(job);
}

/* Matches the current message, and forgets it if it is finished or the parser has @stopped. */
static void match(struct tg_message_matcher *matcher, struct session *session,
		  struct tg_parsing *parsing, bool stopped)
{
	if (parsing->allocator.exhausted)
		return;
	tg_match_message(matcher, session->protocol, parsing,
			 &session->transactions[parsing->to_server]);
	if (stopped || parsing->message->progress == TG_FINISHED)
		forget_message(&parsing->allocator.job->thread->memory, session,
			       parsing->to_server);
}

/* Parses until *@input is used up, and matches each message that is finished on the way. */
static enum tg_parsed feed(struct tg_message_matcher *matcher, struct session *session,
			   struct tg_parsing *parsing, struct tg_view *input)
{
	enum tg_parsed parsed = TG_PARSED;

	while (input->len && parsed == TG_PARSED && !parsing->allocator.exhausted) {
		parsed = session->protocol->parse(parsing, input);
		if (parsed != TG_PARSED || parsing->message->progress == TG_FINISHED)
			match(matcher, session, parsing, parsed != TG_PARSED);
	}
	if (parsed == TG_MALFORMED && !parsing->allocator.exhausted)
		tg_count_unparsed(parsing);
	return parsed;
}

static void parse_stream(struct tg_message_matcher *matcher, struct session *session,
			 struct tg_parsing *parsing)
{
	struct tg_job *job = parsing->allocator.job;
	struct tg_stream *stream = &job->flow->stream[job->side];
	enum tg_parsed parsed = TG_PARSED;

	/* Bytes were acknowledged that never came this way. */
	if (stream->parsed < stream->reassembly.floor) {
		tg_count_unparsed(parsing);
		forget_message(&job->thread->memory, session, parsing->to_server);
		parsed = TG_MALFORMED;
	}
	while (parsed == TG_PARSED && !parsing->allocator.exhausted) {
		struct tg_view input = unparsed_bytes(job, stream, stream->parsed);

		if (!input.len)
			break;
		stream->parsed += input.len;
		parsed = feed(matcher, session, parsing, &input);
		stream->parsed -= input.len;
	}
	if (parsed == TG_TUNNELLED) {
		end_session(job);
		job->flow->application = TG_NO_APPLICATION;
		job->flow->stream[0].unidentified = job->flow->stream[1].unidentified = false;
	} else if (parsed != TG_PARSED) {
		stream->parser_stopped = true;
	} else if (!parsing->allocator.exhausted) {
		if (session->protocol->end && job->packet.tcp_flags & TG_FIN &&
		    stream->parsed == job->position + job->len)
			session->protocol->end(parsing);
		match(matcher, session, parsing, false);
	}
}

static void parse_datagrams(struct tg_message_matcher *matcher, struct session *session,
			    struct tg_parsing *parsing)
{
	const struct tg_job *job = parsing->allocator.job;
	struct tg_view rest = { job->payload, job->len };

	while (rest.len) {
		struct tg_view datagram = tg_cut(&rest, job->segment_size ?: job->len);

		feed(matcher, session, parsing, &datagram);
	}
}

static void parse(struct tg_message_matcher *matcher, const struct tg_protocol *protocol,
		  struct tg_job *job)
{
	struct tg_parsing parsing = { .allocator.job = job,
				      .to_server = tg_to_server(job),
				      .is_stream = job->packet.proto == TG_TCP };
	struct session *session = job->flow->parser_state;

	if (!session)
		session = tg_allocate(&parsing.allocator, sizeof(*session) + protocol->state_size);
	if (session) {
		job->flow->parser_state = session;
		session->protocol = protocol;
		parsing.state = session->state;
		parsing.message = &session->transactions[parsing.to_server].message;
		if (parsing.is_stream)
			parse_stream(matcher, session, &parsing);
		else
			parse_datagrams(matcher, session, &parsing);
	}
	if (parsing.allocator.exhausted)
		job->verdict = TG_UNINSPECTED;
	/* A stream's parser cannot take up again where it lost bytes, so that flow fails closed. */
	job->flow->refused = parsing.allocator.exhausted && parsing.is_stream && session;
	if (job->flow->refused || !parsing.is_stream)
		end_session(job);
}

static bool needs_parsing(const struct tg_message_matcher *matcher, enum tg_application application)
{
	/* TLS may follow HTTP's CONNECT. */
	return tg_has_rules_for(matcher, application) ||
	       (application == TG_HTTP && tg_has_rules_for(matcher, TG_TLS));
}

static void inspect(void *matcher, struct tg_job *job)
{
	const struct tg_protocol *protocol = protocols[job->flow->application];
	const struct tg_stream *stream = &job->flow->stream[job->side];

	if (!protocol || !needs_parsing(matcher, job->flow->application))
		return;
	if (job->flow->refused && job->len)
		job->verdict = TG_UNINSPECTED;
	if (job->flow->refused || stream->parser_stopped || job->packet.tcp_flags & TG_RST)
		return;
	/*
	 * A packet without payload still matters if its FIN ends a body, or if earlier bytes wait
	 * because only the other direction has shown the protocol.
	 */
	if (job->len || job->packet.tcp_flags & TG_FIN || stream->parsed < stream->end)
		parse(matcher, protocol, job);
}

static void *open_stage(struct tg_inspector *inspector)
{
	return tg_message_matcher_new(inspector);
}

static void close_stage(void *matcher)
{
	tg_message_matcher_free(matcher);
}

const struct tg_application_stage tg_application_stage = { open_stage, close_stage, identify,
							   inspect, release };
