// SPDX-License-Identifier: MIT
/*
 * udp-no-drop serve PORT
 * udp-no-drop search ADDRESS PORT FRAME LOSS SECONDS TRIES
 *
 * Bisects for the highest rate of frames of FRAME bytes at which at most the share LOSS is lost
 * over SECONDS. The server tells over TCP how many datagrams have reached it.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <linux/sock_diag.h>
#include <math.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define OVERHEAD 46 /* Ethernet with its checksum, IP and UDP */
#define BATCH 32
#define RESOLUTION 0.02
#define CATCH_UP 0.002 /* seconds of lost time that the sender makes up for, in a burst */

struct attempt {
	double offered, seconds, sent, arrived;
};

static int control, data;
static char payload[65536];
static struct iovec datagram = { payload, 0 };

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/*
 * The server reads nothing while frames come, so it is never the limit. Its socket overflows, and
 * the kernel's count of that is a count of frames that have crossed the path.
 */
static uint32_t count_arrivals(void)
{
	static uint32_t taken;
	uint32_t memory[SK_MEMINFO_VARS];
	socklen_t size = sizeof(memory);

	while (recv(data, payload, 1, MSG_DONTWAIT) >= 0)
		taken++;
	if (getsockopt(data, SOL_SOCKET, SO_MEMINFO, memory, &size))
		err(1, "this kernel does not count a socket's drops");
	return taken + memory[SK_MEMINFO_DROPS];
}

static void serve(const struct sockaddr_in *address)
{
	setsockopt(control, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(data, address, sizeof(*address)) || bind(control, address, sizeof(*address)) ||
	    listen(control, 1))
		err(1, "cannot listen");
	for (;;) {
		int client = accept(control, NULL, NULL);

		while (read(client, payload, 1) == 1)
			send(client, &(uint32_t){ count_arrivals() }, sizeof(uint32_t),
			     MSG_NOSIGNAL);
		close(client);
	}
}

static uint32_t ask_arrivals(void)
{
	uint32_t count;

	if (write(control, "?", 1) != 1 ||
	    recv(control, &count, sizeof(count), MSG_WAITALL) != sizeof(count))
		errx(1, "the server does not answer");
	return count;
}

/* Frames of an earlier try, still in a queue, would hide the losses of the next. */
static uint32_t settled_arrivals(double seconds)
{
	uint32_t before, count = ask_arrivals();

	do {
		before = count;
		usleep(fmin(2, fmax(0.05, seconds / 30)) * 1e6);
	} while ((count = ask_arrivals()) != before);
	return count;
}

static struct attempt offer(double rate, double seconds)
{
	struct attempt attempt = { .offered = rate };
	uint32_t before = settled_arrivals(0);
	double began = now(), due = began, time;
	struct mmsghdr batch[BATCH];

	for (int i = 0; i < BATCH; i++)
		batch[i] = (struct mmsghdr){ .msg_hdr = { .msg_iov = &datagram, .msg_iovlen = 1 } };
	while ((time = now()) < began + seconds) {
		int count;

		due = fmax(due, time - CATCH_UP);
		if (due > time) {
			usleep((fmin(due, began + seconds) - time) * 1e6);
			continue;
		}
		count = sendmmsg(data, batch,
				 isinf(rate) ? BATCH : fmin(BATCH, 1 + (time - due) * rate), 0);
		if (count < 0 && errno != ECONNREFUSED && errno != EMSGSIZE)
			err(1, "cannot send");
		attempt.sent += fmax(count, 0);
		due += fmax(count, 0) / rate;
	}
	attempt.seconds = time - began;
	attempt.arrived = (uint32_t)(settled_arrivals(seconds) - before);
	printf("try: sent %.0f frames/s, lost %.0f of %.0f\n", attempt.sent / attempt.seconds,
	       attempt.sent - attempt.arrived, attempt.sent);
	return attempt;
}

static void search(int frame, double loss, double seconds, int tries)
{
	double low = 0, high = INFINITY, rate = INFINITY, arrived = 0;
	struct attempt best = { 0 };
	bool generator = false, resolved = false;

	for (int done = 0; done < tries && !resolved; done++) {
		struct attempt attempt = offer(rate, seconds);
		double reached = attempt.sent / attempt.seconds;

		arrived += attempt.arrived;
		if (attempt.sent - attempt.arrived <= loss * attempt.sent) {
			if (!best.sent || reached > best.sent / best.seconds)
				best = attempt;
			generator = isinf(rate);
			low = rate;
		} else {
			high = isinf(rate) ? reached : rate;
		}
		resolved = generator || high - low <= RESOLUTION * high;
		/* What got through a flood is the best first guess. */
		rate = done ? (low + high) / 2 : fmax(1, 0.9 * attempt.arrived / attempt.seconds);
	}
	printf("bytes=%.0f\n", arrived * (frame - OVERHEAD));
	if (!best.sent) {
		printf("error: all %d tries lost too much; allow more tries or some loss\n", tries);
		return;
	}
	rate = best.sent / best.seconds;
	generator |= rate < 0.95 * best.offered;
	printf("frames=%f\nbits=%f\nloss=%g\ngenerator=%d\n", rate, rate * frame * 8,
	       1 - best.arrived / best.sent, generator);
	if (generator)
		puts("note: the generator was the limit, so the path may carry more without loss");
	else if (!resolved)
		puts("note: the tries ran out before the search was within 2%, so the path may carry more without loss");
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET };

	control = socket(AF_INET, SOCK_STREAM, 0);
	data = socket(AF_INET, SOCK_DGRAM, 0);
	setsockopt(control, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	if (argc == 3 && !strcmp(argv[1], "serve")) {
		address.sin_port = htons(atoi(argv[2]));
		serve(&address);
	}
	if (argc != 8 || !inet_aton(argv[2], &address.sin_addr))
		errx(2, "usage: serve PORT, or search ADDRESS PORT FRAME LOSS SECONDS TRIES");
	address.sin_port = htons(atoi(argv[3]));
	if (connect(control, &address, sizeof(address)) || connect(data, &address, sizeof(address)))
		err(1, "cannot connect");
	datagram.iov_len = atoi(argv[4]) - OVERHEAD;
	prctl(PR_SET_TIMERSLACK, 1000);
	search(atoi(argv[4]), atof(argv[5]), atof(argv[6]), atoi(argv[7]));
	return 0;
}
