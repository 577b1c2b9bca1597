// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * pass-nfqueue SOCKET FIRST COUNT whole|segmented
 *
 * Takes every packet through NFQUEUE with the sniffer's batches and buffers, and accepts it unread.
 */
#include "../sniffer/cli/fatal.h"
#include "../sniffer/cli/service.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <libnetfilter_queue/libnetfilter_queue.h>
#include <linux/netfilter.h>
#include <pthread.h>
#include <string.h>

#define MAX_QUEUES 64
#define BATCH 16
#define MESSAGE_SIZE (0x10000 + 1024)
#define QUEUE_LENGTH 16384
#define SOCKET_BUFFER (64 << 20)

static struct queue {
	struct mnl_socket *socket;
	struct tg_counters counters;
	u32 number, last_id;
	_Alignas(64) char slots[BATCH][MESSAGE_SIZE];
} queues[MAX_QUEUES];

static void tell(struct queue *queue, const struct nlmsghdr *message)
{
	if (mnl_socket_sendto(queue->socket, message, message->nlmsg_len) < 0)
		tg_die(TG_EXIT_FAULT, "cannot write to queue %u: %m", queue->number);
}

static void bind_queue(struct queue *queue, bool whole)
{
	struct nlmsghdr *message = nfq_nlmsg_put(queue->slots[0], NFQNL_MSG_CONFIG, queue->number);
	int size = SOCKET_BUFFER, on = 1;
	ssize_t len;

	queue->socket = mnl_socket_open(NETLINK_NETFILTER);
	if (!queue->socket || mnl_socket_bind(queue->socket, 0, MNL_SOCKET_AUTOPID))
		tg_die(TG_EXIT_FAULT, "cannot open a netfilter socket: %m");
	if (setsockopt(mnl_socket_get_fd(queue->socket), SOL_SOCKET, SO_RCVBUFFORCE, &size,
		       sizeof(size)))
		setsockopt(mnl_socket_get_fd(queue->socket), SOL_SOCKET, SO_RCVBUF, &size,
			   sizeof(size));
	mnl_socket_setsockopt(queue->socket, NETLINK_NO_ENOBUFS, &on, sizeof(on));

	message->nlmsg_flags |= NLM_F_ACK;
	nfq_nlmsg_cfg_put_cmd(message, AF_INET, NFQNL_CFG_CMD_BIND);
	nfq_nlmsg_cfg_put_params(message, NFQNL_COPY_PACKET, 0xffff);
	nfq_nlmsg_cfg_put_qmaxlen(message, QUEUE_LENGTH);
	mnl_attr_put_u32(message, NFQA_CFG_MASK, htonl(NFQA_CFG_F_GSO));
	mnl_attr_put_u32(message, NFQA_CFG_FLAGS, htonl(whole ? NFQA_CFG_F_GSO : 0));
	tell(queue, message);
	len = mnl_socket_recvfrom(queue->socket, queue->slots[0], MESSAGE_SIZE);
	if (len < 0 || mnl_cb_run(queue->slots[0], len, 0, 0, NULL, NULL) < 0)
		tg_die(TG_EXIT_FAULT, "cannot bind queue %u: %m", queue->number);
}

static int take(const struct nlmsghdr *message, void *argument)
{
	struct nlattr *attributes[NFQA_MAX + 1] = { 0 };
	const struct nfqnl_msg_packet_hdr *header;
	struct queue *queue = argument;

	if (nfq_nlmsg_parse(message, attributes) < 0 || !attributes[NFQA_PACKET_HDR])
		return MNL_CB_OK;
	header = mnl_attr_get_payload(attributes[NFQA_PACKET_HDR]);
	queue->last_id = ntohl(header->packet_id);
	tg_count(queue->counters.packets, 1);
	if (attributes[NFQA_PAYLOAD])
		tg_count(queue->counters.bytes, mnl_attr_get_payload_len(attributes[NFQA_PAYLOAD]));
	return MNL_CB_OK;
}

static void *serve(void *argument)
{
	struct queue *queue = argument;
	struct mmsghdr batch[BATCH] = { 0 };
	struct iovec slots[BATCH];

	for (int i = 0; i < BATCH; i++) {
		slots[i] = (struct iovec){ queue->slots[i], MESSAGE_SIZE };
		batch[i].msg_hdr.msg_iov = &slots[i];
		batch[i].msg_hdr.msg_iovlen = 1;
	}
	for (;;) {
		int count = recvmmsg(mnl_socket_get_fd(queue->socket), batch, BATCH, MSG_WAITFORONE,
				     NULL);
		struct nlmsghdr *verdict;

		for (int i = 0; i < count; i++)
			mnl_cb_run(queue->slots[i], batch[i].msg_len, 0, 0, take, queue);
		verdict = nfq_nlmsg_put(queue->slots[0], NFQNL_MSG_VERDICT_BATCH, queue->number);
		nfq_nlmsg_verdict_put(verdict, queue->last_id, NF_ACCEPT);
		tell(queue, verdict);
	}
	return NULL;
}

static void count(void *context, struct tg_counters *sum)
{
	for (int i = 0; i < MAX_QUEUES; i++)
		tg_counters_add(sum, &queues[i].counters);
}

int main(int argc, char **argv)
{
	struct tg_service service = { .socket_path = argv[1], .count = count };
	pthread_t thread;

	if (argc != 5 || atoi(argv[3]) > MAX_QUEUES)
		tg_die(TG_EXIT_USAGE, "usage: pass-nfqueue SOCKET FIRST COUNT whole|segmented");
	tg_service_open(&service);
	for (int i = 0; i < atoi(argv[3]); i++) {
		queues[i].number = atoi(argv[2]) + i;
		bind_queue(&queues[i], !strcmp(argv[4], "whole"));
		if ((errno = pthread_create(&thread, NULL, serve, &queues[i])))
			tg_die(TG_EXIT_FAULT, "cannot start a thread: %m");
	}
	tg_service_run(&service);
	return 0;
}
