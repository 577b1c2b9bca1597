/* The client: starts conversations, a number at a time or at a rate, and sees each to its end. */
#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <unistd.h>

#include "fatal.h"
#include "report.h"
#include "session.h"

#define BATCH 64
#define SWEEP (SECOND / 50)
/* When the time is up, conversations that are still moving get this long to finish. */
#define GRACE (SECOND / 10)
#define SPARE_DESCRIPTORS 1100 /* the server has the same limit, and also its listening sockets */
#define MOST_AT_A_RATE 8192
/* Of the server's UDP receive buffer, whose default size then suffices for 64 connections. */
#define BUFFER_PER_CONNECTION 2560
#define DATAGRAM_OVERHEAD 1024

/* One copy of a conversation. */
struct call {
	struct session session; /* first, so that epoll's pointer can be cast to a call */
	uint32_t index;
	struct sockaddr_in source;
	uint32_t weight; /* how many of the connections it counts as */
	bool retry, stalled, held;
	int unacknowledged; /* bytes in its socket at the last sweep */
	TAILQ_ENTRY(call) link;
};

TAILQ_HEAD(calls, call);

static struct options *options;
static struct schedule schedule;
static struct results results;
static struct calls active = TAILQ_HEAD_INITIALIZER(active), held = TAILQ_HEAD_INITIALIZER(held);
static uint64_t open_calls, weight, cutoff = UINT64_MAX;
static int epoll;

/* A burst of datagrams counts as several connections, so that the server's socket cannot overflow.
 */
static uint32_t weight_of(const struct session *session)
{
	uint32_t burst = 0, largest = 0;

	if (!session->udp)
		return 1;
	for (const struct step *step = session->step; step < session->end; step++) {
		burst = step->from_server ? 0 : burst + step->length + DATAGRAM_OVERHEAD;
		largest = MAX(largest, burst);
	}
	return howmany(largest, BUFFER_PER_CONNECTION);
}

static void set_weight(struct call *call, uint32_t value)
{
	weight = weight - call->weight + value;
	call->weight = value;
}

static void set_stalled(struct call *call, bool stalled)
{
	schedule.records[call->index].stalled += stalled - call->stalled;
	call->stalled = stalled;
}

static int unacknowledged(const struct session *session)
{
	int bytes = 0;

	if (!session->udp)
		ioctl(session->fd, SIOCOUTQ, &bytes);
	return bytes;
}

/* Counts the part of a long upload that the server's kernel has acknowledged. */
static void count_acknowledged(struct session *session)
{
	uint64_t queued = unacknowledged(session);

	if (!session->udp && session->unconfirmed > queued) {
		results.meter.counts.bytes += session->unconfirmed - queued;
		session->unconfirmed = queued;
	}
}

/* WAITING means that it was cut off at the end of the run, which is no failure. */
static void end(struct call *call, enum state state)
{
	struct record *record = &schedule.records[call->index];

	if (state == FINISHED) {
		record->completed++;
		results.meter.counts.completed++;
		histogram_add(&results.meter.completion, now() - call->session.began);
	} else if (state == WAITING) {
		count_acknowledged(&call->session);
	} else {
		record->given_up |= call->retry;
		results.failed++;
		results.reset += state == RESET;
		if (!record->failed++) {
			record->source = call->source;
			record->cause = state;
		}
	}
	if (state != WAITING)
		schedule.history->blocked[call->index] = !record->completed;
	record->running--;
	open_calls--;
	set_weight(call, 0);
	set_stalled(call, false);
	session_close(&call->session, state == FINISHED);
	TAILQ_REMOVE(&active, call, link);
	free(call);
}

static void advance(struct call *call, uint32_t events)
{
	uint64_t before = call->session.progressed;
	enum state state = session_advance(&call->session, events);

	if (call->session.progressed != before) {
		call->unacknowledged = 0;
		if (call->stalled && !call->retry)
			set_weight(call, weight_of(&call->session));
		set_stalled(call, false);
	}
	if (state == HELD && !call->held) {
		call->held = true;
		set_weight(call, 0);
		TAILQ_REMOVE(&active, call, link);
		TAILQ_INSERT_TAIL(&held, call, link);
	} else if (state != HELD && (state != WAITING || call->session.progressed > cutoff)) {
		end(call, state);
	}
}

/* -1 if an earlier copy still has this address and port. */
static int connect_from(const struct sockaddr_in *source, const struct conversation *conversation)
{
	struct sockaddr_in server = { AF_INET, htons(conversation->port), options->server, { 0 } };
	int type = conversation->protocol == IPPROTO_TCP ? SOCK_STREAM : SOCK_DGRAM, on = 1;
	int fd = must(socket(AF_INET, type | SOCK_NONBLOCK, 0), "socket");

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (type == SOCK_STREAM)
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (bind(fd, (const void *)source, sizeof(*source))) {
		if (errno != EADDRINUSE)
			err(1, "bind");
	} else if (!connect(fd, (void *)&server, sizeof(server)) || errno == EINPROGRESS) {
		return fd;
	} else if (errno != EADDRNOTAVAIL) {
		err(1, "connect");
	}
	close(fd);
	return -1;
}

/* Whether there was a conversation to start. Its times count from `due`. */
static bool start(uint64_t due)
{
	const struct script *script = &options->script;
	struct sockaddr_in source;
	struct call *call;
	int64_t index;
	int fd;

	if (open_calls + SPARE_DESCRIPTORS >= options->descriptors ||
	    (index = schedule_next(&schedule)) < 0)
		return false;
	source = tuple_encode(options->clients, script->memberships[index], schedule.history->pass);
	if ((fd = connect_from(&source, &script->conversations[index])) < 0)
		return true;

	call = allocate(1, sizeof(*call));
	call->index = index;
	call->source = source;
	call->session =
		(struct session){ .meter = &results.meter, .began = due, .holds = options->hold };
	session_begin(&call->session, script, index, fd);
	session_watch(&call->session, epoll);
	call->retry = schedule.history->blocked[index];
	set_weight(call, call->retry ? 0 : weight_of(&call->session));
	TAILQ_INSERT_TAIL(&active, call, link);
	schedule.records[index].running++;
	results.started++;
	open_calls++;
	advance(call, 0);
	return true;
}

/* Whether a stalled call should make room for another. See schedule.h. */
static bool may_be_blocked(const struct call *call)
{
	/* Held connections that the defence has forgotten then time out together. */
	return call->held || (!options->hold && !schedule.records[call->index].completed);
}

static void sweep(uint64_t time)
{
	for (struct call *call = TAILQ_FIRST(&active), *next; call; call = next) {
		struct session *session = &call->session;
		int queued;

		next = TAILQ_NEXT(call, link);
		if (time - session->progressed < options->timeout / 8)
			continue;
		/* On a slow link a full socket drains for a long time without an event. */
		if ((queued = unacknowledged(session)) < call->unacknowledged)
			session->progressed = time;
		call->unacknowledged = queued;
		if (session->progressed > cutoff) {
			end(call, WAITING);
		} else if (time - session->progressed > options->timeout) {
			end(call, TIMED_OUT);
		} else if (session->progressed != time && may_be_blocked(call)) {
			set_stalled(call, true);
			set_weight(call, 0);
		}
	}
}

/* Handles the events that come until `wake`, or until the first batch of them. */
static void poll_once(uint64_t wake)
{
	static uint64_t swept;
	struct epoll_event events[BATCH];
	uint64_t time = now();
	struct timespec wait = { .tv_nsec = wake > time ? MIN(wake - time, SWEEP) : 0 };
	int count = epoll_pwait2(epoll, events, BATCH, &wait, NULL);

	if (count < 0 && errno != EINTR)
		err(1, "epoll_pwait2");
	for (int i = 0; i < count; i++)
		advance(events[i].data.ptr, events[i].events);
	/* After the client was stopped, what arrived meanwhile is read before anything times out.
	 */
	if (count >= 0 && (time = now()) - swept > SWEEP)
		sweep(swept = time);
}

static void sample_second(void)
{
	static uint64_t before;
	uint64_t bytes = results.meter.counts.bytes - before;

	results.slowest = results.whole_seconds++ ? MIN(results.slowest, bytes) : bytes;
	results.fastest = MAX(results.fastest, bytes);
	before += bytes;
}

static void keep_up_load(uint64_t began)
{
	uint64_t deadline = began + options->duration, scheduled = 0, time;
	uint32_t most = options->rate ? MOST_AT_A_RATE : options->connections;
	struct call *call;

	while ((time = now()) < deadline) {
		uint64_t wake = deadline;

		for (int batch = 0; weight < most; batch++, scheduled++) {
			uint64_t due =
				options->rate ? began + scheduled * SECOND / options->rate : now();

			if (batch == BATCH || (options->rate && due > time)) {
				wake = MIN(due, deadline);
				break;
			}
			if (!start(due))
				break;
		}
		poll_once(wake);
		if (now() - began >= (results.whole_seconds + 1) * SECOND)
			sample_second();
	}
	for (call = TAILQ_FIRST(&active); call; call = TAILQ_NEXT(call, link))
		count_acknowledged(&call->session);
}

/* Opens connections until there are enough or one fails, and then lets each finish. */
static uint64_t hold_round(void)
{
	uint64_t failed = results.failed, completed = results.meter.counts.completed;
	struct call *call;

	do {
		while (weight < options->connections && open_calls < options->hold &&
		       results.failed == failed && start(now()))
			;
		poll_once(UINT64_MAX);
	} while (!TAILQ_EMPTY(&active) || (open_calls < options->hold && results.failed == failed));

	while (open_calls) {
		while (weight < options->connections && (call = TAILQ_FIRST(&held))) {
			TAILQ_REMOVE(&held, call, link);
			TAILQ_INSERT_TAIL(&active, call, link);
			set_weight(call, 1);
			call->session.holds = false;
			call->session.progressed = now();
			advance(call, 0);
		}
		poll_once(UINT64_MAX);
	}
	return results.meter.counts.completed - completed;
}

static void hold_connections(uint64_t began)
{
	if (options->hold + SPARE_DESCRIPTORS >= options->descriptors)
		errx(1, "the limit on open files (ulimit -Hn) allows %llu connections",
		     options->descriptors - SPARE_DESCRIPTORS - 1ull);
	results.concurrent = options->hold;
	do {
		uint64_t survivors = hold_round();

		results.concurrent = MIN(results.concurrent, survivors);
	} while (results.concurrent && now() - began < options->duration);
}

void play(struct options *given)
{
	uint64_t began, cpu;

	options = given;
	epoll = must(epoll_create1(0), "epoll_create1");
	prctl(PR_SET_TIMERSLACK, 1);
	schedule_open(&schedule, &options->script, "history");
	if (options->load && !(options->rate = options->load * schedule.history->peak_rate))
		errx(1, "--load needs an earlier run without it, in which conversations completed");

	began = now();
	cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	if (options->hold)
		hold_connections(began);
	else
		keep_up_load(began);
	results.window = results.meter.counts;
	results.elapsed = now() - began;
	results.busy = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu;
	if (!options->rate)
		schedule.history->peak_rate =
			1.0 * results.window.completed * SECOND / results.elapsed;

	cutoff = now() + GRACE;
	while (open_calls)
		poll_once(UINT64_MAX);
	report(options, &schedule, &results);
}
