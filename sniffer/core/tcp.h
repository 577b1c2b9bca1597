/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Follows TCP connections. A stream's bytes are kept until the receiver acknowledges them, within
 * the limits of reassembly.h and of the memory budget. So a segment is inspected beside its true
 * neighbours, and a retransmission cannot change what was passed.
 */
#pragma once

#include "job.h"

/* Handles a SYN, which may change job->flow. False if the packet contradicts the connection. */
bool tg_tcp_handshake(struct tg_job *job, const u8 *data);
/* Adds the payload to its stream, and copies its neighbours around it. False if it does not fit. */
bool tg_tcp_receive(struct tg_job *job);
/* Advances the connection once the packet has been inspected. */
void tg_tcp_finish(struct tg_job *job);
