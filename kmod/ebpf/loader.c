// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* tollgate-ebpf: attaches the eBPF program for as long as it runs, and serves its counters. */
#include "../../sniffer/cli/fatal.h"
#include "../../sniffer/cli/service.h"
#include "../../sniffer/core/image.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <getopt.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MAX_INTERFACES 64

static const char usage[] =
	"Usage: tollgate-ebpf --image FILE --interface NAME... [--stats-socket PATH]\n"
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

	if (!map || bpf_map__set_value_size(map, image->size) ||
	    bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.head"), image,
				       sizeof(*image)) ||
	    bpf_object__load(object) ||
	    bpf_map__update_elem(map, &key, sizeof(key), image, image->size, BPF_ANY))
		tg_die(TG_EXIT_FAULT,
		       "cannot load the eBPF program: %m. That takes Linux 6.6 with BTF, and "
		       "CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN");
	return object;
}

static void attach(struct bpf_object *object, const char *name)
{
	struct bpf_program *program = bpf_object__find_program_by_name(object, "tollgate");
	struct ifreq request = { 0 };
	int index = if_nametoindex(name);

	if (!index || !if_indextoname(index, request.ifr_name) ||
	    ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCGIFHWADDR, &request))
		tg_die(TG_EXIT_USAGE, "--interface %s: %m", name);
	if (request.ifr_hwaddr.sa_family != ARPHRD_ETHER)
		tg_die(TG_EXIT_USAGE, "--interface %s: not an Ethernet interface", name);
	if (!bpf_program__attach_tcx(program, index, NULL))
		tg_die(TG_EXIT_FAULT, "cannot attach to %s: %m", name);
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
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *path = NULL, *interfaces[MAX_INTERFACES];
	struct tg_service service = { .count = count };
	const struct tg_image *image;
	int option, named = 0;

	while ((option = getopt_long(argc, argv, "", options, NULL)) >= 0)
		if (option == 'm')
			path = optarg;
		else if (option == 'i' && named < MAX_INTERFACES)
			interfaces[named++] = optarg;
		else if (option == 's')
			service.socket_path = optarg;
		else if (option == 'h')
			return fputs(usage, stdout) < 0;
		else
			tg_die(TG_EXIT_USAGE, "bad option, or over %d interfaces.\n%s",
			       MAX_INTERFACES, usage);
	if (!path || !named || optind < argc)
		tg_die(TG_EXIT_USAGE, "give an image and at least one interface.\n%s", usage);

	image = map_image(path);
	service.rules = image->section[TG_RULES].count;
	service.context = load(image);
	while (named--)
		attach(service.context, interfaces[named]);
	tg_service_open(&service);
	tg_service_run(&service);
	return 0;
}
