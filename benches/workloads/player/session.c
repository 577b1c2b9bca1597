#include "session.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "fatal.h"

#define CHUNK (256 << 10)
/* Bytes after which a session lets the others have a turn. */
#define TURN (1 << 20)

static char zeros[CHUNK], buffer[CHUNK];

void session_begin(struct session *session, const struct script *script, uint32_t index, int fd)
{
	const struct conversation *conversation = &script->conversations[index];

	session->file = script->file;
	session->step = &script->steps[conversation->first_step];
	session->end = session->step + conversation->steps;
	session->fd = fd;
	session->udp = conversation->protocol == IPPROTO_UDP;
	session->progressed = now();
	if (conversation->tls && session->server)
		session->tls = tls_accept(fd);
	else if (conversation->tls)
		session->tls =
			tls_connect(fd, conversation->tls, script->file + conversation->name);
}

static void arm(struct session *session, int operation)
{
	struct epoll_event event = { EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, { session } };

	must(epoll_ctl(session->epoll, operation, session->fd, &event), "epoll_ctl");
}

void session_watch(struct session *session, int epoll)
{
	session->epoll = epoll;
	arm(session, EPOLL_CTL_ADD);
}

static bool sends(const struct session *session)
{
	return session->step < session->end && session->step->from_server == session->server;
}

static bool receives(const struct session *session)
{
	return session->step < session->end && session->step->from_server != session->server;
}

static const char *payload(const struct session *session)
{
	return session->step->zeros ? zeros : session->file + session->step->offset + session->done;
}

static void move_on(struct session *session, size_t length)
{
	session->done += length;
	session->progressed = now();
	if (session->done == session->step->length) {
		session->done = 0;
		session->step++;
	}
}

/* The result of SSL_read or SSL_write, as recv or send would give it. */
static ssize_t as_system_call(SSL *tls, int result)
{
	int error = SSL_get_error(tls, result);

	if (error == SSL_ERROR_NONE || error == SSL_ERROR_ZERO_RETURN)
		return MAX(result, 0);
	ERR_clear_error();
	errno = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? EAGAIN : ECONNRESET;
	return -1;
}

static ssize_t send_some(struct session *session)
{
	size_t left = session->step->length - session->done, length = MIN(left, CHUNK);
	/* MSG_EOR keeps the kernel from joining what were separate segments. */
	int flags = length < left || session->step->more ? MSG_MORE : MSG_EOR;
	ssize_t sent;

	if (session->tls) {
		sent = as_system_call(session->tls,
				      SSL_write(session->tls, payload(session), length));
		if (!sent) {
			errno = EPIPE;
			return -1;
		}
	} else {
		sent = sendto(session->fd, payload(session), length, session->udp ? 0 : flags,
			      (const void *)session->peer,
			      session->peer ? sizeof(*session->peer) : 0);
	}
	if (sent >= 0) {
		move_on(session, sent);
		session->unconfirmed += sent;
		if (!session->asked)
			session->asked = session->progressed;
	}
	return sent;
}

static ssize_t receive_some(struct session *session)
{
	ssize_t got;

	if (session->tls)
		return as_system_call(session->tls, SSL_read(session->tls, buffer, CHUNK));
	if (!session->readable) {
		errno = EAGAIN;
		return -1;
	}
	got = recv(session->fd, buffer, CHUNK, 0);
	/* A short read has emptied a TCP socket, which saves the call that would say so. */
	if (got < 0 || (!session->udp && got < CHUNK && !session->hung_up))
		session->readable = false;
	return got;
}

/*
 * Counts the bytes that have arrived. The server sends or closes only once it has all earlier
 * bytes, so those count too.
 */
static void account(struct session *session, size_t received)
{
	struct meter *meter = session->meter;

	if (!meter)
		return;
	meter->counts.bytes += received + session->unconfirmed;
	session->unconfirmed = 0;
	if (!received)
		return;
	if (!session->answered)
		histogram_add(&meter->first_byte, session->progressed - session->began);
	session->answered = true;
	if (session->asked && !receives(session)) {
		histogram_add(&meter->last_byte, session->progressed - session->asked);
		meter->counts.transactions++;
		session->asked = 0;
	}
}

bool session_take_datagram(struct session *session, const char *data, size_t length)
{
	if (!receives(session) || length != session->step->length ||
	    memcmp(data, payload(session), length))
		return false;
	move_on(session, length);
	return true;
}

static bool take_stream(struct session *session, const char *data, size_t length)
{
	while (length && receives(session)) {
		size_t part = MIN(length, session->step->length - session->done);

		if (memcmp(data, payload(session), part))
			return false;
		move_on(session, part);
		data += part;
		length -= part;
	}
	return !length;
}

static enum state finish(struct session *session)
{
	int result = session->tls ? SSL_shutdown(session->tls) : 0;

	if (result >= 0)
		return FINISHED;
	as_system_call(session->tls, result);
	return errno == EAGAIN ? WAITING : RESET;
}

enum state session_advance(struct session *session, uint32_t events)
{
	session->hung_up |= events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR);
	session->readable |= session->hung_up || (events & EPOLLIN);

	for (size_t moved = 0; moved < TURN || session->peer;) {
		ssize_t length;

		/* The server closes first. That tells the client that its last bytes arrived. */
		if (session->step == session->end && (session->server || session->udp))
			return finish(session);
		if (sends(session)) {
			if (session->holds && session->step->hold)
				return HELD;
			length = send_some(session);
		} else if ((length = receive_some(session)) >= 0) {
			if (!length && !session->udp) {
				if (session->step < session->end)
					return RESET;
				account(session, 0);
				return FINISHED;
			}
			if (!(session->udp ? session_take_datagram : take_stream)(session, buffer,
										  length))
				return ALTERED;
			account(session, length);
		}
		if (length < 0)
			return errno == EAGAIN ? WAITING : errno == ETIMEDOUT ? TIMED_OUT : RESET;
		moved += length;
	}
	/* Makes epoll report the socket again. So does watching it for the first time. */
	if (session->epoll)
		arm(session, EPOLL_CTL_MOD);
	return WAITING;
}

void session_close(struct session *session, bool finished)
{
	static const struct linger reset = { .l_onoff = 1 };

	SSL_free(session->tls);
	/* Closing is not enough while the proof holds a duplicate of the socket. */
	if (session->epoll)
		epoll_ctl(session->epoll, EPOLL_CTL_DEL, session->fd, NULL);
	if (!finished && !session->udp)
		setsockopt(session->fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	close(session->fd);
}
