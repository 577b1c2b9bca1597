// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * tollgate-ebpf: attaches the eBPF program, and serves its counters.
 *
 * The program is attached without a BPF link, so it goes on enforcing if this process is killed.
 * Only SIGTERM, SIGINT or --detach removes it. A new loader replaces a program that was left.
 */
#include "../../sniffer/cli/fatal.h"
#include "../../sniffer/cli/service.h"
#include "../../sniffer/core/image.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_INTERFACES 64
#define MAX_PROGRAMS 64 /* the kernel's limit for one tcx hook */
#define PROGRAM "tollgate"

static const char usage[] =
	"Usage: tollgate-ebpf --image FILE --interface NAME... [--stats-socket PATH]\n"
	"       tollgate-ebpf --detach --interface NAME...\n"
	"FILE comes from: tollgate-sniffer --rules RULES --engine ebpf --emit FILE\n";

asm(".pushsection .rodata\n"
    ".balign 8\n"
    "program_start: .incbin \"tollgate.bpf.o\"\n"
    "program_end:\n"
    ".popsection");
extern const char program_start[], program_end[];

static const struct tg_image *map_image(const char *path)
{
	int file = open(path, O_RDONLY);
	const struct tg_image *image;
	struct stat status;

	if (file < 0 || fstat(file, &status))
		tg_die(TG_EXIT_USAGE, "--image %s: %m", path);
	image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
	if (image == MAP_FAILED || !tg_image_valid(image, status.st_size, TG_EBPF))
		tg_die(TG_EXIT_USAGE,
		       "--image %s: not from this build's tollgate-sniffer --engine ebpf --emit",
		       path);
	return image;
}

static struct bpf_object *load(const struct tg_image *image)
{
	struct bpf_object *object =
		bpf_object__open_mem(program_start, program_end - program_start, NULL);
	struct bpf_map *map = object ? bpf_object__find_map_by_name(object, "image") : NULL;
	u32 key = 0;

	if (!map ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "rule_counters"),
				     image->section[TG_RULES].count + 1) ||
	    bpf_map__set_value_size(map, image->size) ||
	    bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.head"), image,
				       sizeof(*image)) ||
	    bpf_object__load(object) ||
	    bpf_map__update_elem(map, &key, sizeof(key), image, image->size, BPF_ANY))
		tg_die(TG_EXIT_FAULT,
		       "cannot load the eBPF program: %m. That takes Linux 6.6 with BTF, and "
		       "CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN");
	return object;
}

static const struct tg_rule_counters *map_rule_counters(const struct bpf_object *object)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(object, "rule_counters");
	void *counters = mmap(NULL, bpf_map__max_entries(map) * sizeof(struct tg_rule_counters),
			      PROT_READ, MAP_SHARED, bpf_map__fd(map), 0);

	if (counters == MAP_FAILED)
		tg_die(TG_EXIT_FAULT, "cannot map the rules' counters: %m");
	return counters;
}

static int ethernet_index(const char *name)
{
	struct ifreq request = { 0 };
	int index = if_nametoindex(name);

	if (!index || !if_indextoname(index, request.ifr_name) ||
	    ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCGIFHWADDR, &request))
		tg_die(TG_EXIT_USAGE, "--interface %s: %m", name);
	if (request.ifr_hwaddr.sa_family != ARPHRD_ETHER)
		tg_die(TG_EXIT_USAGE, "--interface %s: not an Ethernet interface", name);
	return index;
}

/* A descriptor of the Tollgate program that is attached to the interface, or -1. */
static int attached_program(int index)
{
	u32 ids[MAX_PROGRAMS];
	LIBBPF_OPTS(bpf_prog_query_opts, query, .prog_ids = ids, .count = MAX_PROGRAMS);

	if (bpf_prog_query_opts(index, BPF_TCX_INGRESS, &query))
		tg_die(TG_EXIT_FAULT, "cannot list an interface's programs: %m");
	for (u32 i = 0; i < query.count; i++) {
		int program = bpf_prog_get_fd_by_id(ids[i]);
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		if (program < 0)
			continue;
		if (!bpf_prog_get_info_by_fd(program, &info, &size) && !strcmp(info.name, PROGRAM))
			return program;
		close(program);
	}
	return -1;
}

static bool attach(int program, int index)
{
	int left = attached_program(index);
	LIBBPF_OPTS(bpf_prog_attach_opts, options, .flags = left < 0 ? 0 : BPF_F_REPLACE,
		    .replace_prog_fd = left < 0 ? 0 : left);

	return !bpf_prog_attach_opts(program, index, BPF_TCX_INGRESS, &options);
}

/* An interface that has gone, or that no longer has the program, is no fault. */
static void detach(int program, int index)
{
	if (program >= 0 && bpf_prog_detach_opts(program, index, BPF_TCX_INGRESS, NULL) &&
	    errno != ENOENT && errno != ENODEV)
		tg_die(TG_EXIT_FAULT, "cannot detach the program: %m");
}

static void count(void *object, struct tg_counters *sum)
{
	int cpus = libbpf_num_possible_cpus();
	struct tg_counters each[cpus];
	u32 key = 0;

	if (bpf_map__lookup_elem(bpf_object__find_map_by_name(object, "counters"), &key,
				 sizeof(key), each, sizeof(each), 0))
		tg_die(TG_EXIT_FAULT, "cannot read the counters: %m");
	for (int cpu = 0; cpu < cpus; cpu++)
		tg_counters_add(sum, &each[cpu]);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "image", required_argument, NULL, 'm' },
		{ "interface", required_argument, NULL, 'i' },
		{ "stats-socket", required_argument, NULL, 's' },
		{ "detach", no_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int interfaces[MAX_INTERFACES];
	const char *path = NULL;
	bool detaching = false;
	struct tg_service service = { .count = count };
	int option, program, named = 0;

	while ((option = getopt_long(argc, argv, "", options, NULL)) >= 0)
		if (option == 'm')
			path = optarg;
		else if (option == 'i' && named < MAX_INTERFACES)
			interfaces[named++] = ethernet_index(optarg);
		else if (option == 'd')
			detaching = true;
		else if (option == 's')
			service.socket_path = optarg;
		else if (option == 'h')
			return fputs(usage, stdout) < 0;
		else
			tg_die(TG_EXIT_USAGE, "bad option, or over %d interfaces.\n%s",
			       MAX_INTERFACES, usage);
	if (detaching == !!path || !named || optind < argc)
		tg_die(TG_EXIT_USAGE, "give an image or --detach, and at least one interface.\n%s",
		       usage);
	if (detaching) {
		while (named--)
			detach(attached_program(interfaces[named]), interfaces[named]);
		return 0;
	}

	service.image = map_image(path);
	service.context = load(service.image);
	service.rule_counters = map_rule_counters(service.context);
	program = bpf_program__fd(bpf_object__find_program_by_name(service.context, PROGRAM));
	tg_service_open(&service);
	for (int i = 0; i < named; i++)
		if (!attach(program, interfaces[i]))
			tg_die(TG_EXIT_FAULT,
			       "cannot attach the program: %m. --detach removes it from the other interfaces");
	tg_service_run(&service);
	while (named--)
		detach(program, interfaces[named]);
	return 0;
}
