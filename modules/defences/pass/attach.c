// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* attach SOCKET OBJECT tc|xdp INTERFACE...: keeps that program attached for as long as it runs. */
#include "../sniffer/cli/fatal.h"
#include "../sniffer/cli/service.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <string.h>

static void count(void *map, struct tg_counters *sum)
{
	int cpu = libbpf_num_possible_cpus();
	struct tg_counters each[cpu];

	if (bpf_map__lookup_elem(map, &(u32){ 0 }, sizeof(u32), each, sizeof(each), 0))
		tg_die(TG_EXIT_FAULT, "cannot read the counters: %m");
	while (cpu--)
		tg_counters_add(sum, &each[cpu]);
}

int main(int argc, char **argv)
{
	struct tg_service service = { .socket_path = argv[1], .count = count };
	struct bpf_object *object;
	bool xdp;
	int program;

	if (argc < 5)
		tg_die(TG_EXIT_USAGE, "usage: attach SOCKET OBJECT tc|xdp INTERFACE...");
	object = bpf_object__open(argv[2]);
	if (!object || bpf_object__load(object))
		tg_die(TG_EXIT_FAULT, "cannot load %s: %m. That takes Linux 6.6 and CAP_BPF",
		       argv[2]);
	xdp = !strcmp(argv[3], "xdp");
	program = bpf_program__fd(
		bpf_object__find_program_by_name(object, xdp ? "pass_xdp" : "pass_tc"));

	for (int i = 4; i < argc; i++) {
		/* Generic XDP is another hook with another cost, so there is no falling back on it.
		 */
		LIBBPF_OPTS(bpf_link_create_opts, options, .flags = xdp ? XDP_FLAGS_DRV_MODE : 0);

		if (bpf_link_create(program, if_nametoindex(argv[i]),
				    xdp ? BPF_XDP : BPF_TCX_INGRESS, &options) < 0)
			tg_die(TG_EXIT_FAULT, "cannot attach to %s: %m", argv[i]);
	}
	service.context = bpf_object__find_map_by_name(object, "counters");
	tg_service_open(&service);
	tg_service_run(&service);
	return 0;
}
