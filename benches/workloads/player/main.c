/* Plays both sides of a script's conversations over real sockets. */
#include <arpa/inet.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "fatal.h"
#include "meter.h"
#include "options.h"
#include "tls.h"

static const char usage[] =
	"usage: tollgate-player client|server SCRIPT SERVER FIRST_CLIENT [--addresses N] [--timeout S]\n"
	"  [--seconds S] [--connections N] [--rate N | --load SHARE | --hold N] [--tolerance SHARE]\n"
	"  [--blockable]";

static const struct option known[] = {
	{ "addresses", required_argument, NULL, 'a' },
	{ "timeout", required_argument, NULL, 't' },
	{ "seconds", required_argument, NULL, 's' },
	{ "connections", required_argument, NULL, 'c' },
	{ "rate", required_argument, NULL, 'r' },
	{ "load", required_argument, NULL, 'l' },
	{ "hold", required_argument, NULL, 'h' },
	{ "tolerance", required_argument, NULL, 'f' },
	{ "blockable", no_argument, NULL, 'b' },
	{ 0 },
};

static struct in_addr address(const char *text)
{
	struct in_addr parsed;

	if (inet_pton(AF_INET, text, &parsed) != 1)
		errx(2, "%s is not an IPv4 address", text);
	return parsed;
}

static uint64_t raise_descriptor_limit(void)
{
	struct rlimit limit = { 1 << 20, 1 << 20 };

	/* Only real root may raise the hard limit. */
	if (setrlimit(RLIMIT_NOFILE, &limit)) {
		must(getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
		limit.rlim_cur = limit.rlim_max;
		must(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
	}
	return limit.rlim_cur;
}

static void set_option(struct options *options, int option, double value)
{
	switch (option) {
	case 'a':
		options->clients.count = value;
		break;
	case 't':
		options->timeout = value * SECOND;
		break;
	case 's':
		options->duration = value * SECOND;
		break;
	case 'c':
		options->connections = value;
		break;
	case 'r':
		options->rate = value;
		break;
	case 'l':
		options->load = value;
		break;
	case 'h':
		options->hold = value;
		break;
	case 'b':
		options->blockable = true;
		break;
	case 'f':
		options->tolerance = value;
		break;
	}
}

int main(int argc, char **argv)
{
	static struct options options = {
		.clients.count = 1,
		.timeout = 2 * SECOND,
		.duration = SECOND,
		.connections = 64,
	};
	int option;

	while ((option = getopt_long(argc, argv, "", known, NULL)) != -1) {
		if (option == '?')
			errx(2, "%s", usage);
		set_option(&options, option, optarg ? atof(optarg) : 0);
	}
	if (argc - optind != 4)
		errx(2, "%s", usage);
	argv += optind;
	script_open(&options.script, argv[1]);
	options.server = address(argv[2]);
	options.clients.first = ntohl(address(argv[3]).s_addr);
	options.descriptors = raise_descriptor_limit();
	for (uint32_t i = 0; i < options.script.service_count; i++) {
		const struct service *service = &options.script.services[i];

		if (addresses_per_pass(service) > options.clients.count)
			errx(2, "the %u conversations on port %u need %u client addresses",
			     service->count, service->port, addresses_per_pass(service));
	}

	signal(SIGPIPE, SIG_IGN);
	if (options.script.uses_tls)
		tls_prepare(!strcmp(argv[0], "server"));
	if (!strcmp(argv[0], "server"))
		serve(&options);
	else if (!strcmp(argv[0], "client"))
		play(&options);
	else
		errx(2, "%s", usage);
	return 0;
}
