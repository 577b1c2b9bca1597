/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The counters as one line of JSON. */
#pragma once

#include "counters.h"
#include "image.h"

#ifdef __KERNEL__
#include <linux/seq_file.h>
typedef struct seq_file tg_output_t;
#define tg_print seq_printf
#else
#include <stdio.h>
typedef FILE tg_output_t;
#define tg_print fprintf
#endif

/* @image and @by_rule are NULL for a program that has no rules. */
static inline void tg_report(tg_output_t *out, const struct tg_counters *sum,
			     const struct tg_image *image, const struct tg_rule_counters *by_rule)
{
	u32 rules = image ? image->section[TG_RULES].count : 0;
	const char *separator = "";

	tg_print(out,
		 "{\"packets\":%llu,\"bytes\":%llu,\"bypassed_bytes\":%llu,\"dropped\":%llu,"
		 "\"alerts\":%llu,\"uninspected\":%llu,\"undecided\":%llu,\"unparsed\":%llu,"
		 "\"forgotten_blocks\":%llu,\"rules_loaded\":%u,\"rules\":[",
		 sum->packets, sum->bytes, sum->bypassed_bytes, sum->dropped, sum->alerts,
		 sum->uninspected, sum->undecided, sum->unparsed, sum->forgotten_blocks, rules);
	for (u32 id = 0; id < rules; id++) {
		const struct tg_rule *rule = tg_rule_at(image, id);
		u64 alerts = tg_counted(by_rule[id].alerts), drops = tg_counted(by_rule[id].drops);

		if (!alerts && !drops)
			continue;
		tg_print(out, "%s{\"gid\":%u,\"sid\":%u,\"alerts\":%llu,\"drops\":%llu}", separator,
			 rule->gid, rule->sid, alerts, drops);
		separator = ",";
	}
	tg_print(out, "]}\n");
}
