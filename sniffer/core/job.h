/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The packet under inspection. Each stage fills in what the later ones need. */
#pragma once

#include "flow.h"
#include "image.h"
#include "verdict.h"

struct tg_job {
	struct tg_thread *thread;
	const struct tg_image *image;
	enum tg_verdict verdict;

	/* From the decoder: */
	struct tg_packet packet;
	u8 *payload;
	u32 len, segment_size;
	u32 ip_options; /* a bit for each option number */
	u16 state;
	u8 tunnels; /* how many the packet is inside */

	/* From the flow table. A fragment has no flow. */
	struct tg_shard *shard;
	struct tg_flow *flow;
	bool side;

	/* From TCP, for data that was added to its stream: */
	bool in_stream;
	bool fresh;	   /* some of it is no retransmission */
	bool conflicting;  /* it differs from an earlier copy that is still unacknowledged */
	u32 before, after; /* how many of the stream's bytes were copied around the payload */
	u64 position;

	/* From inspection, which takes a GSO packet one segment at a time: */
	u32 segment, segment_len;
	bool segment_passed; /* a pass rule matched it */
	u32 bypassed;	     /* bytes of the payload that pass rules exempted */
};

static inline bool tg_to_server(const struct tg_job *job)
{
	return job->state & TG_TO_SERVER;
}
