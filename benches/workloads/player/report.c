#include "report.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "session.h"

#define SATURATED 0.9
#define STEADY 0.05
/* A lossy link makes a few UDP conversations fail twice in a row. */
#define MOST_GIVEN_UP 0.05

static const char *const causes[] = {
	[RESET] = "reset",
	[ALTERED] = "altered",
	[TIMED_OUT] = "timed out",
};

/* Numbers of the script's conversations. */
struct outcomes {
	uint32_t played;     /* completed or failed */
	uint32_t blocked;    /* failed, and never completed */
	uint32_t given_up;   /* are blocked, and failed their retry too */
	uint32_t unreliable; /* both failed and completed */
};

static struct outcomes print_blocked(const struct schedule *schedule)
{
	const struct script *script = schedule->script;
	struct outcomes found = { 0 };

	for (uint32_t i = 0; i < script->count; i++) {
		const struct conversation *each = &script->conversations[i];
		const struct record *record = &schedule->records[i];

		found.played += record->completed || record->failed;
		found.unreliable += record->completed && record->failed;
		if (!record->failed || record->completed)
			continue;
		found.blocked++;
		found.given_up += record->given_up;
		printf("blocked: %s %s:%u %u (%s) %s\n",
		       each->protocol == IPPROTO_TCP ? "tcp" : "udp",
		       inet_ntoa(record->source.sin_addr), ntohs(record->source.sin_port),
		       each->port, causes[record->cause], script->file + each->name);
	}
	return found;
}

static bool print_limit(const struct options *options, const struct results *results)
{
	double wanted = options->rate * results->elapsed / SECOND;
	bool saturated = results->busy > SATURATED * results->elapsed;

	if (options->hold) {
		if (results->concurrent == options->hold)
			puts("note: limit: every connection was held, so the capacity is at least that");
		return results->concurrent == options->hold;
	}
	if (saturated)
		puts("note: limit: the player's client used all of its core, so the path can carry more");
	else if (results->window.completed + options->connections < 0.95 * wanted)
		puts("note: limit: fewer conversations completed than the set rate asks for");
	return saturated;
}

static void print_steadiness(const struct options *options, const struct results *results)
{
	double deviation;

	if (results->whole_seconds < 2 || !results->fastest)
		return;
	deviation = (double)(results->fastest - results->slowest) /
		    (results->fastest + results->slowest);
	printf("rate_deviation=%f\n", deviation);
	if (options->tolerance && deviation >= STEADY)
		puts("note: unsteady: the rate deviated by 5% or more between seconds, which RFC 9411 does not count as constant");
}

static void print_verdict(const struct options *options, const struct results *results,
			  struct outcomes outcomes)
{
	static const char hint[] = "A rule may block them, or a proxy or NAT may have changed them";

	if (!results->meter.counts.completed && results->failed)
		printf("failed: no conversation completed, so there is no traffic to measure. %s\n",
		       hint);
	else if (!options->blockable && outcomes.given_up > MOST_GIVEN_UP * outcomes.played)
		printf("failed: %u of %u conversations never completed. %s\n", outcomes.given_up,
		       outcomes.played, hint);
	else if (options->tolerance && results->failed &&
		 results->failed >= options->tolerance * results->started)
		printf("failed: %" PRIu64 " of %" PRIu64 " connections failed (%" PRIu64
		       " by a reset), and fewer than %g%% may\n",
		       results->failed, results->started, results->reset, 100 * options->tolerance);
}

void report(const struct options *options, const struct schedule *schedule,
	    const struct results *results)
{
	const struct counts *total = &results->meter.counts, *window = &results->window;
	double seconds = (double)results->elapsed / SECOND;
	struct outcomes outcomes = print_blocked(schedule);

	fputs(options->script.notes, stdout);
	if (options->blockable && outcomes.played < options->script.count)
		puts("note: coverage: the trial ended before every conversation had been played once; raise --duration");
	if (outcomes.unreliable)
		puts("note: failures: some conversations failed at times; see the metric failed_share");
	printf("generator_limited=%d\n", print_limit(options, results));
	print_steadiness(options, results);

	printf("bytes=%" PRIu64 "\nthroughput=%.0f\n", total->bytes, 8 * window->bytes / seconds);
	printf("conversation_rate=%f\n", window->completed / seconds);
	printf("transaction_rate=%f\n", window->transactions / seconds);
	if (total->completed)
		printf("conversations=%" PRIu64 "\n", total->completed);
	if (total->transactions)
		printf("transactions=%" PRIu64 "\n", total->transactions);
	printf("failed_share=%.9f\n", (double)results->failed / MAX(results->started, 1));
	printf("blocked=%u\n", outcomes.blocked);
	printf("played_share=%.9f\n", (double)outcomes.played / options->script.count);
	if (options->hold)
		printf("concurrent=%" PRIu64 "\n", results->concurrent);
	histogram_print(&results->meter.completion, "completion");
	histogram_print_buckets(&results->meter.completion);
	histogram_print(&results->meter.first_byte, "ttfb");
	histogram_print(&results->meter.last_byte, "ttlb");
	print_verdict(options, results, outcomes);
}
