// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * --queue: inline on NFQUEUE, one thread for each queue.
 *
 * GSO packets are taken whole, which is where the speed comes from. Two kinds cannot be judged so:
 * those longer than NFQUEUE copies, and UDP, whose segment size it does not tell. They are sent on
 * to a second queue that does not accept GSO, so the kernel cuts them up and they come back.
 */
#include "cli.h"
#include "service.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <libnetfilter_queue/libnetfilter_queue.h>
#include <linux/netfilter.h>
#include <malloc.h>
#include <time.h>

#define SEGMENTING_QUEUE 0x8000 /* added to a queue's number */
#define BATCH 16
#define MESSAGE_SIZE (0x10000 + 1024)
#define SLOT_SIZE (MESSAGE_SIZE + 2 * TG_MARGIN)
#define QUEUE_LENGTH 16384
#define SOCKET_BUFFER (64 << 20)
#define VERDICT_SIZE 64

struct queue {
	struct mnl_socket *socket;
	struct tg_worker *worker;
	pthread_t thread;
	u16 number;
	u32 poll;
	u8 *slots;
	/* The last packet that waits for a batch verdict: on the queue, and on its segmenting
	 * queue. */
	struct {
		u32 id;
		bool waiting;
	} accepted[2];
	size_t verdicts_len;
	_Alignas(8) char verdicts[(2 * BATCH + 2) * VERDICT_SIZE];
};

struct queues {
	struct queue *items;
	u32 count;
};

static void bind_queue(struct queue *queue, u16 number, u32 flags)
{
	char *buffer = (char *)queue->slots;
	struct nlmsghdr *message = nfq_nlmsg_put(buffer, NFQNL_MSG_CONFIG, number);

	nfq_nlmsg_cfg_put_cmd(message, AF_UNSPEC, NFQNL_CFG_CMD_BIND);
	nfq_nlmsg_cfg_put_params(message, NFQNL_COPY_PACKET, 0xffff);
	nfq_nlmsg_cfg_put_qmaxlen(message, QUEUE_LENGTH);
	mnl_attr_put_u32(message, NFQA_CFG_FLAGS, htonl(flags));
	mnl_attr_put_u32(message, NFQA_CFG_MASK, htonl(NFQA_CFG_F_GSO));
	/* The kernel replies before sendto() returns, and only with an error. */
	if (mnl_socket_sendto(queue->socket, message, message->nlmsg_len) >= 0) {
		ssize_t len = recv(mnl_socket_get_fd(queue->socket), buffer, MESSAGE_SIZE,
				   MSG_DONTWAIT | MSG_PEEK);

		if (len < 0 || mnl_cb_run(buffer, len, 0, 0, NULL, NULL) >= 0)
			return;
	}
	tg_die(TG_EXIT_FAULT,
	       "cannot bind queue %u: %m. That takes CAP_NET_ADMIN, the kernel's "
	       "nfnetlink_queue, and a queue that no other program holds",
	       number);
}

static void open_queue(struct queue *queue)
{
	int size = SOCKET_BUFFER, on = 1, fd;

	queue->slots = tg_must(calloc(BATCH, SLOT_SIZE));
	queue->socket = mnl_socket_open(NETLINK_NETFILTER);
	if (!queue->socket || mnl_socket_bind(queue->socket, 0, MNL_SOCKET_AUTOPID))
		tg_die(TG_EXIT_FAULT, "cannot open a netfilter socket: %m");
	fd = mnl_socket_get_fd(queue->socket);
	/* A user namespace allows only SO_RCVBUF, up to net.core.rmem_max. */
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	mnl_socket_setsockopt(queue->socket, NETLINK_NO_ENOBUFS, &on, sizeof(on));
	bind_queue(queue, queue->number + SEGMENTING_QUEUE, 0);
	bind_queue(queue, queue->number, NFQA_CFG_F_GSO);
}

static void put_verdict(struct queue *queue, u16 type, bool segmenting, u32 id, u32 verdict)
{
	struct nlmsghdr *message =
		nfq_nlmsg_put(queue->verdicts + queue->verdicts_len, type,
			      queue->number + (segmenting ? SEGMENTING_QUEUE : 0));

	nfq_nlmsg_verdict_put(message, id, verdict);
	queue->verdicts_len += message->nlmsg_len;
}

static void put_accepted(struct queue *queue, bool segmenting)
{
	if (queue->accepted[segmenting].waiting)
		put_verdict(queue, NFQNL_MSG_VERDICT_BATCH, segmenting,
			    queue->accepted[segmenting].id, NF_ACCEPT);
	queue->accepted[segmenting].waiting = false;
}

static void send_verdicts(struct queue *queue)
{
	put_accepted(queue, false);
	put_accepted(queue, true);
	/* If a drop were lost, the next batch verdict would accept its packet. */
	if (queue->verdicts_len &&
	    mnl_socket_sendto(queue->socket, queue->verdicts, queue->verdicts_len) < 0)
		tg_die(TG_EXIT_FAULT, "cannot send verdicts to queue %u: %m", queue->number);
	queue->verdicts_len = 0;
}

static u32 judge(struct queue *queue, struct nlattr **attributes, u64 now)
{
	const struct nlattr *payload = attributes[NFQA_PAYLOAD], *info = attributes[NFQA_SKB_INFO];
	bool gso = info && ntohl(mnl_attr_get_u32(info)) & NFQA_SKB_GSO;
	struct tg_packet packet;
	u8 *data;
	u32 len;

	if (!payload) {
		tg_count_unseen(queue->worker);
		return NF_DROP;
	}
	data = mnl_attr_get_payload(payload);
	len = mnl_attr_get_payload_len(payload);
	if (gso &&
	    (attributes[NFQA_CAP_LEN] || !tg_decode(&packet, (struct tg_view){ data, len }, len) ||
	     packet.proto != TG_TCP))
		return NF_QUEUE_NR((u32)queue->number + SEGMENTING_QUEUE);
	return tg_judge(queue->worker, data, len, gso ? TG_SEGMENTS_BY_MSS : 0, now) == TG_ACCEPTED
		       ? NF_ACCEPT
		       : NF_DROP;
}

static void handle(struct queue *queue, const struct nlmsghdr *message, int len, u64 now)
{
	struct nlattr *attributes[NFQA_MAX + 1] = { 0 };
	const struct nfqnl_msg_packet_hdr *packet;
	const struct nfgenmsg *header;
	u32 id, verdict;
	bool segmenting;

	/* Other messages report a verdict for a packet whose interface has gone away. */
	if (!mnl_nlmsg_ok(message, len) ||
	    message->nlmsg_type != (NFNL_SUBSYS_QUEUE << 8 | NFQNL_MSG_PACKET))
		return;
	header = mnl_nlmsg_get_payload(message);
	nfq_nlmsg_parse(message, attributes);
	packet = mnl_attr_get_payload(attributes[NFQA_PACKET_HDR]);
	segmenting = ntohs(header->res_id) != queue->number;
	id = ntohl(packet->packet_id);

	verdict = judge(queue, attributes, now);
	if (verdict == NF_ACCEPT) {
		queue->accepted[segmenting].id = id;
		queue->accepted[segmenting].waiting = true;
	} else {
		put_accepted(queue, segmenting);
		put_verdict(queue, NFQNL_MSG_VERDICT, segmenting, id, verdict);
	}
}

static u64 microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * TG_SECOND + now.tv_nsec / 1000;
}

/* Waking a sleeping thread takes longer than judging a packet, which is what polling saves. */
static int receive(const struct queue *queue, struct mmsghdr *messages)
{
	u64 until = queue->poll ? microseconds(CLOCK_MONOTONIC) + queue->poll : 0;
	int fd = mnl_socket_get_fd(queue->socket);

	while (until && microseconds(CLOCK_MONOTONIC) < until) {
		int count = recvmmsg(fd, messages, BATCH, MSG_DONTWAIT, NULL);

		if (count > 0)
			return count;
		/* The sender of the next packet may be waiting for this CPU. */
		sched_yield();
	}
	return recvmmsg(fd, messages, BATCH, MSG_WAITFORONE, NULL);
}

static void *serve(void *argument)
{
	struct queue *queue = argument;
	struct mmsghdr messages[BATCH];
	struct iovec slots[BATCH];

	for (int i = 0; i < BATCH; i++) {
		slots[i] = (struct iovec){ queue->slots + i * SLOT_SIZE + TG_MARGIN, MESSAGE_SIZE };
		messages[i] =
			(struct mmsghdr){ .msg_hdr = { .msg_iov = &slots[i], .msg_iovlen = 1 } };
	}
	for (;;) {
		int count = receive(queue, messages);
		u64 now = microseconds(CLOCK_MONOTONIC_COARSE);

		if (count < 0 && errno != EINTR && errno != ENOBUFS)
			tg_die(TG_EXIT_FAULT, "cannot read queue %u: %m", queue->number);
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);

		for (int i = 0; i < count; i++)
			handle(queue, slots[i].iov_base, messages[i].msg_len, now);
		send_verdicts(queue);
		pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	}
	return NULL;
}

/* Packets that the kernel dropped because a queue was full never reach a worker. */
static void count_overflow(const struct queues *queues, struct tg_counters *sum)
{
	FILE *table = fopen("/proc/net/netfilter/nfnetlink_queue", "r");
	unsigned int number, queue_full, socket_full;

	if (!table)
		return;
	while (fscanf(table, "%u %*u %*u %*u %*u %u %u %*u %*u", &number, &queue_full,
		      &socket_full) == 3)
		if (number % SEGMENTING_QUEUE - queues->items[0].number < queues->count) {
			sum->packets += (u64)queue_full + socket_full;
			sum->uninspected += (u64)queue_full + socket_full;
		}
	fclose(table);
}

static void count(void *context, struct tg_counters *sum)
{
	const struct queues *queues = context;

	tg_each(queue, *queues)
		tg_counters_add(sum, tg_worker_counters(queue->worker));
	count_overflow(queues, sum);
}

int tg_run_inline(struct tg_detector *detector, const struct tg_inline_options *options)
{
	struct queues queues = { tg_must(calloc(options->queues, sizeof(struct queue))),
				 options->queues };
	struct tg_service service = {
		.socket_path = options->socket_path,
		.image = detector->image,
		.rule_counters = tg_engine_rule_counters(detector->engine),
		.count = count,
		.context = &queues,
	};

	/* Returns the memory that compiling the rules used to the system. */
	malloc_trim(0);
	tg_each(queue, queues) {
		queue->number = options->first_queue + (queue - queues.items);
		queue->poll = options->poll;
		queue->worker = tg_detector_worker(detector, NULL);
		open_queue(queue);
	}
	tg_service_open(&service);
	tg_each(queue, queues)
		if ((errno = pthread_create(&queue->thread, NULL, serve, queue)))
			tg_die(TG_EXIT_FAULT, "cannot start a thread: %m");
	tg_service_run(&service);
	tg_each(queue, queues) {
		pthread_cancel(queue->thread);
		pthread_join(queue->thread, NULL);
		mnl_socket_close(queue->socket);
		tg_detector_retire(queue->worker);
		free(queue->slots);
	}
	free(queues.items);
	return 0;
}
