/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The engine's stage for application protocols, which runs in user space only.
 *
 * To add a protocol: name it and its fields in core/buffers.h, give its keywords a line each in
 * rules/buffers.c, write a struct tg_protocol, and list that in stage.c and identify.c.
 */
#pragma once

#include "../core/hooks.h"

extern const struct tg_application_stage tg_application_stage;
