// SPDX-License-Identifier: MIT
/* filter QUEUE STRING: drops the packets of a netfilter queue that hold the string. */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libnetfilter_queue/libnetfilter_queue.h>
#include <linux/netfilter.h>

static int judge(struct nfq_q_handle *queue, struct nfgenmsg *header, struct nfq_data *packet,
		 void *string)
{
	unsigned char *bytes;
	int size = nfq_get_payload(packet, &bytes);
	int found = size > 0 && memmem(bytes, size, string, strlen(string));

	if (found)
		fputs("dropped\n", stderr);
	return nfq_set_verdict(queue, ntohl(nfq_get_msg_packet_hdr(packet)->packet_id),
			       found ? NF_DROP : NF_ACCEPT, 0, NULL);
}

int main(int argc, char **argv)
{
	static char message[0x11000];
	struct nfq_handle *netlink = nfq_open();
	struct nfq_q_handle *queue;

	if (argc != 3)
		errx(2, "usage: filter QUEUE STRING");
	queue = netlink ? nfq_create_queue(netlink, atoi(argv[1]), judge, argv[2]) : NULL;
	if (!queue || nfq_set_mode(queue, NFQNL_COPY_PACKET, 0xffff))
		err(1, "cannot bind the queue");
	nfnl_rcvbufsiz(nfq_nfnlh(netlink), 16 << 20);
	fputs("ready\n", stderr);
	for (;;) {
		int size = recv(nfq_fd(netlink), message, sizeof(message), 0);

		if (size > 0)
			nfq_handle_packet(netlink, message, size);
	}
}
