// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "service.h"
#include "fatal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Only a socket that nobody listens on may be replaced. */
static bool is_abandoned(const struct sockaddr_un *address)
{
	int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	struct stat status;
	bool abandoned = !lstat(address->sun_path, &status) && S_ISSOCK(status.st_mode) &&
			 connect(probe, (const struct sockaddr *)address, sizeof(*address)) &&
			 errno == ECONNREFUSED;

	close(probe);
	return abandoned;
}

static int listen_on(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

	if (strlen(path) >= sizeof(address.sun_path))
		tg_die(TG_EXIT_USAGE,
		       "--stats-socket %s: a socket's path has to be under %zu bytes", path,
		       sizeof(address.sun_path));
	strcpy(address.sun_path, path);
	if (is_abandoned(&address))
		unlink(path);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 64))
		tg_die(TG_EXIT_USAGE, "--stats-socket %s: %m", path);
	return listener;
}

void tg_service_open(struct tg_service *service)
{
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGINT);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	signal(SIGPIPE, SIG_IGN);
	service->signals = signalfd(-1, &ending, 0);
	if (service->signals < 0)
		tg_die(TG_EXIT_FAULT, "cannot wait for signals: %m");
	service->listener = service->socket_path ? listen_on(service->socket_path) : -1;
}

static void report(const struct tg_service *service, int to)
{
	struct tg_counters sum = { 0 };
	char *line = NULL;
	size_t len = 0;
	FILE *out = open_memstream(&line, &len);

	if (!out)
		return;
	service->count(service->context, &sum);
	tg_report(out, &sum, service->image, service->rule_counters);
	/* A client that has gone gets nothing, and that is no fault of ours. */
	if (!fclose(out))
		dprintf(to, "%s", line);
	free(line);
}

void tg_service_run(struct tg_service *service)
{
	struct pollfd events[] = { { service->signals, POLLIN, 0 },
				   { service->listener, POLLIN, 0 } };

	fputs("ready\n", stderr);
	while (poll(events, ARRAY_SIZE(events), -1) < 0 || !events[0].revents) {
		int client = accept(service->listener, NULL, NULL);

		if (client >= 0) {
			/* A client that does not read must not keep the others waiting. */
			setsockopt(client, SOL_SOCKET, SO_SNDTIMEO,
				   &(struct timeval){ .tv_sec = 1 }, sizeof(struct timeval));
			report(service, client);
			close(client);
		}
	}
	if (service->socket_path)
		unlink(service->socket_path);
	report(service, STDERR_FILENO);
}
