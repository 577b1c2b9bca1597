/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Tells a flow's protocol from the first bytes of either direction. */
#pragma once

#include "bytes.h"

/* No more than this is needed of a stream. */
#define TG_IDENTIFYING_BYTES 320

/* TG_NO_APPLICATION if it is none of ours. *@early is set if more bytes could change that. */
enum tg_application tg_identify_stream(const struct tg_job *job, struct tg_view start, bool *early);
enum tg_application tg_identify_datagram(const struct tg_job *job, struct tg_view datagram);
