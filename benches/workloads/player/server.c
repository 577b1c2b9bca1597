/* The server: listens on every port of the script, and plays the conversation that a peer names. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <unistd.h>

#include "fatal.h"
#include "options.h"
#include "session.h"

#define BATCH 64
#define BUCKET_BITS 16
/* A defence that drops a conversation also drops the client's reset, so idle ones have to expire.
 */
#define IDLE_LIMIT (120 * SECOND)

/* A listening socket, or a conversation in progress. */
struct endpoint {
	struct session session; /* first, so that epoll's pointer can be cast */
	const struct service *listens_for;
	struct sockaddr_in peer;
	LIST_ENTRY(endpoint) all, bucket;
};

LIST_HEAD(endpoints, endpoint);

static const struct options *options;
static int epoll;
static struct endpoints playing, udp_buckets[1 << BUCKET_BITS];

static void set(int fd, int level, int name, int value)
{
	must(setsockopt(fd, level, name, &value, sizeof(value)), "setsockopt");
}

static void listen_for(const struct service *service)
{
	struct sockaddr_in address = { AF_INET, htons(service->port), options->server, { 0 } };
	struct endpoint *listener = allocate(1, sizeof(*listener));
	struct epoll_event event = { EPOLLIN, { listener } };
	bool tcp = service->protocol == IPPROTO_TCP;
	/* Sessions share a UDP socket, so it blocks when it is full. */
	int fd = must(socket(AF_INET, tcp ? SOCK_STREAM | SOCK_NONBLOCK : SOCK_DGRAM, 0), "socket");

	if (tcp) {
		set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
		set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
		/* Otherwise a blocked reply would be retransmitted into later trials. */
		set(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, options->timeout * 1000 / SECOND);
	} else {
		set(fd, SOL_SOCKET, SO_RCVBUF, 8 << 20);
	}
	if (bind(fd, (void *)&address, sizeof(address)) || (tcp && listen(fd, 65535)))
		err(1, "%s port %u", tcp ? "TCP" : "UDP", service->port);
	listener->listens_for = service;
	listener->session.fd = fd;
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

/* NULL for a peer that is not the player's client. */
static struct endpoint *begin(const struct service *service, const struct sockaddr_in *peer, int fd)
{
	int64_t index = tuple_decode(options->clients, service, peer);
	struct endpoint *endpoint;

	if (index < 0)
		return NULL;
	endpoint = allocate(1, sizeof(*endpoint));
	endpoint->peer = *peer;
	endpoint->session.server = true;
	session_begin(&endpoint->session, &options->script, index, fd);
	LIST_INSERT_HEAD(&playing, endpoint, all);
	return endpoint;
}

static void end(struct endpoint *endpoint, bool finished)
{
	if (endpoint->session.udp)
		LIST_REMOVE(endpoint, bucket);
	else
		session_close(&endpoint->session, finished);
	LIST_REMOVE(endpoint, all);
	free(endpoint);
}

/* Returns whether the conversation is still in progress. */
static bool advance(struct endpoint *endpoint, uint32_t events)
{
	enum state state = session_advance(&endpoint->session, events);

	if (state != WAITING)
		end(endpoint, state == FINISHED);
	return state == WAITING;
}

static void accept_connections(const struct endpoint *listener)
{
	for (int i = 0; i < BATCH; i++) {
		struct sockaddr_in peer;
		socklen_t size = sizeof(peer);
		int fd = accept4(listener->session.fd, (void *)&peer, &size, SOCK_NONBLOCK);
		struct endpoint *endpoint;

		if (fd < 0 && errno == EMFILE)
			err(1, "accept");
		if (fd < 0)
			return;
		if (!(endpoint = begin(listener->listens_for, &peer, fd)))
			session_close(&(struct session){ .fd = fd }, false);
		else if (advance(endpoint, EPOLLIN))
			session_watch(&endpoint->session, epoll);
	}
}

static void take_datagram(const struct endpoint *listener, const struct sockaddr_in *peer,
			  const char *data, size_t length)
{
	int fd = listener->session.fd;
	uint32_t key = ntohl(peer->sin_addr.s_addr) << 16 ^ peer->sin_port ^ fd << 24;
	struct endpoints *bucket = &udp_buckets[key * 2654435761u >> (32 - BUCKET_BITS)];
	struct endpoint *known, *fresh;

	for (known = LIST_FIRST(bucket); known; known = LIST_NEXT(known, bucket))
		if (known->session.fd == fd && known->peer.sin_port == peer->sin_port &&
		    known->peer.sin_addr.s_addr == peer->sin_addr.s_addr)
			break;
	if (known && session_take_datagram(&known->session, data, length)) {
		advance(known, 0);
		return;
	}

	/*
	 * The datagram either starts a conversation, perhaps replacing one that the client gave up,
	 * or is ignored.
	 */
	if (!(fresh = begin(listener->listens_for, peer, fd)))
		return;
	fresh->session.peer = &fresh->peer;
	LIST_INSERT_HEAD(bucket, fresh, bucket);
	if (!session_take_datagram(&fresh->session, data, length)) {
		end(fresh, false);
		return;
	}
	if (known)
		end(known, false);
	advance(fresh, 0);
}

static void receive_datagrams(const struct endpoint *listener)
{
	static char data[1 << 16];

	for (int i = 0; i < BATCH; i++) {
		struct sockaddr_in peer;
		socklen_t size = sizeof(peer);
		ssize_t length = recvfrom(listener->session.fd, data, sizeof(data), MSG_DONTWAIT,
					  (void *)&peer, &size);

		if (length < 0)
			return;
		take_datagram(listener, &peer, data, length);
	}
}

static void expire(uint64_t time)
{
	for (struct endpoint *each = LIST_FIRST(&playing), *next; each; each = next) {
		const struct session *session = &each->session;
		/* The client may be holding it open on purpose. */
		bool held = session->step < session->end && session->step->hold;

		next = LIST_NEXT(each, all);
		if (time - session->progressed > (held ? 10 * IDLE_LIMIT : IDLE_LIMIT))
			end(each, false);
	}
}

void serve(const struct options *given)
{
	options = given;
	epoll = must(epoll_create1(0), "epoll_create1");
	for (uint32_t i = 0; i < options->script.service_count; i++)
		listen_for(&options->script.services[i]);
	printf("listening on %u ports\n", options->script.service_count);
	fflush(stdout);

	for (uint64_t swept = now();;) {
		struct epoll_event events[BATCH];
		int count = epoll_wait(epoll, events, BATCH, -1);

		for (int i = 0; i < count; i++) {
			struct endpoint *endpoint = events[i].data.ptr;

			if (!endpoint->listens_for)
				advance(endpoint, events[i].events);
			else if (endpoint->listens_for->protocol == IPPROTO_TCP)
				accept_connections(endpoint);
			else
				receive_datagrams(endpoint);
		}
		if (now() - swept > SECOND)
			expire(swept = now());
	}
}
