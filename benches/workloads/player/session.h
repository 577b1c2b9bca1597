/* One side of one conversation in progress. The client and the server run the same steps. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "meter.h"
#include "script.h"
#include "tls.h"

enum state {
	WAITING, /* for its socket */
	HELD,	 /* before a step that is marked `hold` */
	FINISHED,
	RESET,	 /* or refused, or closed early */
	ALTERED, /* bytes arrived that are not the script's */
	TIMED_OUT,
};

struct session {
	const char *file; /* the script's */
	const struct step *step, *end;
	uint32_t done; /* bytes of this step */
	int fd;
	int epoll; /* 0 until it is watched */
	SSL *tls;
	bool server, udp;
	bool readable, hung_up;
	bool holds;			/* it stops before a step that is marked `hold` */
	const struct sockaddr_in *peer; /* where `fd` is a UDP socket that sessions share */
	uint64_t progressed;		/* when it last sent or received */

	/* For the client alone. */
	struct meter *meter;
	uint64_t began, asked, unconfirmed;
	bool answered;
};

void session_begin(struct session *session, const struct script *script, uint32_t index, int fd);
/* The epoll events' data is the session. */
void session_watch(struct session *session, int epoll);
/* Sends and receives as much as it can. `events` are epoll's. */
enum state session_advance(struct session *session, uint32_t events);
/* Whether this is the datagram that the session waits for. If so, the session moves on. */
bool session_take_datagram(struct session *session, const char *data, size_t length);
/* Unless it finished, a TCP connection is reset, so that the peer cannot take it for finished. */
void session_close(struct session *session, bool finished);
