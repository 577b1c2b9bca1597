// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* tollgate-sniffer's command line. */
#include "cli.h"

#include <getopt.h>

static const char usage[] =
	"Usage: tollgate-sniffer --rules FILE... [--var NAME=VALUE]... [--engine sniffer|kmod|ebpf] COMMAND\n"
	"\n"
	"Commands:\n"
	"  --check              list the rules that the engine can and cannot enforce\n"
	"    --json             one JSON line for each rule\n"
	"    --flow tcp,CLIENT,SERVER,PORT  with --json: say whether each rule can fire on this flow\n"
	"    --keep-going       list a broken rule as not enforced, and do not fail\n"
	"  --pcap FILE          print a JSON line for each match in a capture\n"
	"    --segment-size N   treat longer payloads as GSO packets with segments of N bytes\n"
	"  --queue N            inspect netfilter queue N inline\n"
	"    --queues COUNT     and the queues after it, with a thread for each\n"
	"    --poll MICROSECONDS  keep looking for the next packet this long before sleeping\n"
	"    --stats-socket PATH  give the counters to whoever connects\n"
	"  --emit FILE          compile the rules for kmod or ebpf\n"
	"  --bench[=PAYLOAD]    time the engine on one core\n"
	"  --sample PAYLOAD     write random, text, http, zeros, near-miss or worst to stdout\n"
	"\n"
	"  --memory MIB         the most to keep of flows and fragments (256)\n";

/* The commands come first. */
enum option_id {
	CHECK,
	PCAP,
	QUEUE,
	EMIT,
	BENCH,
	SAMPLE,
	RULES,
	VAR,
	ENGINE,
	JSON,
	FLOW,
	KEEP_GOING,
	POLL,
	SEGMENT_SIZE,
	QUEUES,
	STATS_SOCKET,
	MEMORY,
	HELP,
	OPTIONS,
};

static const struct option options[OPTIONS + 1] = {
	{ "check", no_argument, NULL, CHECK },
	{ "pcap", required_argument, NULL, PCAP },
	{ "queue", required_argument, NULL, QUEUE },
	{ "emit", required_argument, NULL, EMIT },
	{ "bench", optional_argument, NULL, BENCH },
	{ "sample", required_argument, NULL, SAMPLE },
	{ "rules", required_argument, NULL, RULES },
	{ "var", required_argument, NULL, VAR },
	{ "engine", required_argument, NULL, ENGINE },
	{ "json", no_argument, NULL, JSON },
	{ "flow", required_argument, NULL, FLOW },
	{ "keep-going", no_argument, NULL, KEEP_GOING },
	{ "poll", required_argument, NULL, POLL },
	{ "segment-size", required_argument, NULL, SEGMENT_SIZE },
	{ "queues", required_argument, NULL, QUEUES },
	{ "stats-socket", required_argument, NULL, STATS_SOCKET },
	{ "memory", required_argument, NULL, MEMORY },
	{ "help", no_argument, NULL, HELP },
};

struct arguments {
	bool given[OPTIONS];
	char *value[OPTIONS];
	tg_list(char *) files, variables, flows;
	enum tg_target target;
};

static u32 number(const struct arguments *args, enum option_id id, u32 usual, long least, long most)
{
	const char *text = args->value[id];
	char *end;
	long value;

	if (!text)
		return usual;
	value = strtol(text, &end, 10);
	if (end == text || *end || value < least || value > most)
		tg_die(TG_EXIT_USAGE, "--%s %s: expected a number from %ld to %ld",
		       options[id].name, text, least, most);
	return value;
}

static enum tg_target target_named(const char *name)
{
	static const char *const names[] = { "sniffer", "kmod", "ebpf" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return i;
	tg_die(TG_EXIT_USAGE, "--engine %s: expected sniffer, kmod or ebpf", name);
}

static void read_arguments(struct arguments *args, int argc, char **argv)
{
	int id;

	while ((id = getopt_long(argc, argv, "", options, NULL)) >= 0) {
		if (id >= OPTIONS)
			tg_die(TG_EXIT_USAGE, "see tollgate-sniffer --help");
		if (id == VAR && !strchr(optarg, '='))
			tg_die(TG_EXIT_USAGE, "--var %s: expected NAME=VALUE", optarg);
		if (id == RULES)
			*tg_push(args->files) = optarg;
		else if (id == VAR)
			*tg_push(args->variables) = optarg;
		else if (id == FLOW)
			*tg_push(args->flows) = optarg;
		else if (args->given[id])
			tg_die(TG_EXIT_USAGE, "--%s is given twice", options[id].name);
		args->given[id] = true;
		args->value[id] = optarg;
	}
	if (optind < argc)
		tg_die(TG_EXIT_USAGE, "unexpected argument '%s'. See tollgate-sniffer --help",
		       argv[optind]);
	tg_push(args->files);
	tg_push(args->variables);
	tg_push(args->flows);
	args->target = target_named(args->value[ENGINE] ?: "sniffer");
}

static void check_combination(const struct arguments *args)
{
	static const enum option_id needs[][2] = {
		{ JSON, CHECK },	 { FLOW, JSON },  { SEGMENT_SIZE, PCAP }, { QUEUES, QUEUE },
		{ STATS_SOCKET, QUEUE }, { POLL, QUEUE }, { KEEP_GOING, CHECK },
	};
	int commands = 0;

	for (int id = 0; id < RULES; id++)
		commands += args->given[id];
	if (commands != 1 || !args->given[RULES])
		tg_die(TG_EXIT_USAGE, "give --rules FILE and one command.\n\n%s", usage);
	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (args->given[needs[i][0]] && !args->given[needs[i][1]])
			tg_die(TG_EXIT_USAGE, "--%s needs --%s", options[needs[i][0]].name,
			       options[needs[i][1]].name);
	if (args->given[EMIT] && args->target == TG_SNIFFER)
		tg_die(TG_EXIT_USAGE, "--emit needs --engine kmod or --engine ebpf");
	if (args->target == TG_EBPF && !args->given[CHECK] && !args->given[EMIT])
		tg_die(TG_EXIT_USAGE,
		       "--engine ebpf runs only in the kernel. Use --emit, then tollgate-ebpf");
}

static int emit(const struct tg_ruleset *set, const char *path)
{
	struct tg_image *image = tg_ruleset_image(set);
	FILE *file = fopen(path, "wb");

	if (!file || fwrite(image, image->size, 1, file) != 1 || fclose(file))
		tg_die(TG_EXIT_FAULT, "--emit %s: %m", path);
	free(image);
	return 0;
}

static void warn_of_gaps(const struct tg_ruleset *set)
{
	size_t declined = 0;

	tg_each(source, set->sources)
		declined += !!source->reason;
	if (declined)
		fprintf(stderr, "warning: %zu of %zu rules are not enforced. --check lists them\n",
			declined, set->sources.count);
}

static int run(const struct arguments *args, const struct tg_ruleset *set)
{
	u32 queues = number(args, QUEUES, 1, 1, 256);
	struct tg_inline_options inline_options = {
		.first_queue = number(args, QUEUE, 0, 0, 32768 - queues),
		.queues = queues,
		.poll = number(args, POLL, 0, 0, 100000),
		.socket_path = args->value[STATS_SOCKET],
	};
	struct tg_detector detector;
	int status;

	if (args->given[CHECK])
		return tg_check(set, args->given[JSON], args->flows.items);
	warn_of_gaps(set);
	if (args->given[EMIT])
		return emit(set, args->value[EMIT]);

	tg_detector_open(&detector, set,
			 (size_t)number(args, MEMORY, TG_DEFAULT_MEMORY >> 20, 1, 1 << 20) << 20);
	if (args->given[PCAP])
		status = tg_replay(&detector, args->value[PCAP],
				   number(args, SEGMENT_SIZE, 0, 1, 65535));
	else if (args->given[BENCH])
		status = tg_bench(&detector, args->value[BENCH]);
	else if (args->given[SAMPLE])
		status = tg_write_sample(&detector, args->value[SAMPLE]);
	else
		status = tg_run_inline(&detector, &inline_options);
	tg_detector_close(&detector);
	return status;
}

int main(int argc, char **argv)
{
	static struct arguments args;
	static struct tg_ruleset set;
	int status;

	read_arguments(&args, argc, argv);
	if (args.given[HELP])
		return fputs(usage, stdout) < 0;
	check_combination(&args);
	if (!tg_ruleset_load(&set, &(struct tg_input){ args.files.items, args.variables.items,
						       args.target, args.given[KEEP_GOING] })) {
		if (set.error_line)
			tg_die(TG_EXIT_USAGE, "%s:%u: %s", set.error_file, set.error_line,
			       set.error);
		tg_die(TG_EXIT_USAGE, "%s: %s", set.error_file, set.error);
	}
	status = run(&args, &set);
	tg_ruleset_free(&set);
	if (fflush(stdout) || ferror(stdout))
		tg_die(TG_EXIT_FAULT, "cannot write the output: %m");
	return status;
}
