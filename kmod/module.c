// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The engine as a netfilter hook on FORWARD, in the network namespace of whoever loads it:
 *
 *	insmod tollgate.ko rules=IMAGE
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/kernel_read_file.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/nsproxy.h>
#include <linux/proc_fs.h>
#include <linux/random.h>
#include <linux/seq_file.h>
#include <linux/skbuff.h>
#include <net/net_namespace.h>

#include "core/engine.h"
#include "core/report.h"

static char *rules;
module_param(rules, charp, 0);
MODULE_PARM_DESC(rules, "The file that tollgate-sniffer --engine kmod --emit wrote");

static void *image;
static struct tg_engine *engine;
static struct net *home;
/* Each worker's context is its buffer for one packet. */
static DEFINE_PER_CPU(struct tg_worker *, workers);

static enum tg_verdict judge(struct tg_worker *worker, const struct sk_buff *skb)
{
	u8 *data = (u8 *)tg_worker_context(worker) + TG_MARGIN;

	/* A GSO packet lies in many pages, and rules need it in one piece. */
	if (skb->len > GSO_MAX_SIZE || skb_copy_bits(skb, 0, data, skb->len)) {
		tg_count_unseen(worker);
		return TG_UNINSPECTED;
	}
	return tg_judge(worker, data, skb->len, skb_shinfo(skb)->gso_size,
			div_u64(ktime_get_coarse_ns(), NSEC_PER_USEC));
}

static unsigned int hook(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	enum tg_verdict verdict;

	local_bh_disable();
	verdict = judge(this_cpu_read(workers), skb);
	local_bh_enable();
	return verdict == TG_ACCEPTED ? NF_ACCEPT : NF_DROP;
}

static const struct nf_hook_ops hooks[] = {
	{ .hook = hook,
	  .pf = NFPROTO_IPV4,
	  .hooknum = NF_INET_FORWARD,
	  .priority = NF_IP_PRI_FILTER },
	{ .hook = hook,
	  .pf = NFPROTO_IPV6,
	  .hooknum = NF_INET_FORWARD,
	  .priority = NF_IP_PRI_FILTER },
};

static int show_counters(struct seq_file *file, void *unused)
{
	struct tg_counters sum = { 0 };
	int cpu;

	for_each_possible_cpu(cpu)
		tg_counters_add(&sum, tg_worker_counters(per_cpu(workers, cpu)));
	tg_report(file, &sum, image, tg_engine_rule_counters(engine));
	return 0;
}

static int read_image(void)
{
	ssize_t size =
		kernel_read_file_from_path(rules, 0, &image, TG_IMAGE_MAX, NULL, READING_POLICY);

	if (size < 0) {
		pr_err("cannot read rules=%s: error %zd\n", rules ?: "", size);
		return size;
	}
	if (!tg_image_valid(image, size, TG_KMOD)) {
		pr_err("%s is not from this build's tollgate-sniffer --engine kmod --emit\n",
		       rules);
		return -EINVAL;
	}
	return 0;
}

static int start_engine(void)
{
	size_t memory = min_t(size_t, TG_DEFAULT_MEMORY, totalram_pages() / 4 * PAGE_SIZE);
	int cpu;

	engine = tg_engine_new(image, memory, get_random_u64(), NULL);
	if (!engine)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		void *buffer = vmalloc(GSO_MAX_SIZE + 2 * TG_MARGIN);

		if (buffer)
			per_cpu(workers, cpu) =
				tg_worker_new(engine, (struct tg_hooks){ .context = buffer });
		if (!per_cpu(workers, cpu)) {
			vfree(buffer);
			return -ENOMEM;
		}
	}
	return 0;
}

static void release(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct tg_worker *worker = per_cpu(workers, cpu);

		if (worker)
			vfree(tg_worker_context(worker));
		tg_worker_free(worker);
	}
	tg_engine_free(engine);
	vfree(image);
	put_net(home);
}

static void detach(void)
{
	remove_proc_entry(KBUILD_MODNAME, home->proc_net);
	/* Unregistering a hook does not wait for the packets that are in it. */
	synchronize_net();
}

static int attach(void)
{
	int error;

	if (!proc_create_single(KBUILD_MODNAME, 0444, home->proc_net, show_counters))
		return -ENOMEM;
	error = nf_register_net_hooks(home, hooks, ARRAY_SIZE(hooks));
	if (error)
		detach();
	return error;
}

static int __init tollgate_init(void)
{
	int error;

	home = get_net(current->nsproxy->net_ns);
	error = read_image() ?: start_engine() ?: attach();
	if (error)
		release();
	return error;
}

static void __exit tollgate_exit(void)
{
	nf_unregister_net_hooks(home, hooks, ARRAY_SIZE(hooks));
	detach();
	release();
}

module_init(tollgate_init);
module_exit(tollgate_exit);
MODULE_DESCRIPTION("Tollgate's kernel sniffer");
MODULE_LICENSE("Dual MIT/GPL");
