/* Turns a flow's packets into the steps of a conversation. */
#pragma once

#include "flows.h"
#include "writer.h"

void write_steps(struct writer *writer, const struct flows *flows, const struct flow *flow);
