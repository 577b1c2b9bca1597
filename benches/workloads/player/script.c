#include "script.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fatal.h"

#define SERVICES (2 << 16)

static void group(struct script *script)
{
	struct service **known = allocate(SERVICES, sizeof(*known));

	script->services = allocate(SERVICES, sizeof(*script->services));
	script->memberships = allocate(script->count, sizeof(*script->memberships));
	for (uint32_t i = 0; i < script->count; i++) {
		const struct conversation *each = &script->conversations[i];
		struct service **service = &known[2 * each->port + (each->protocol == IPPROTO_UDP)];

		script->uses_tls |= each->tls;
		if (!*service) {
			*service = &script->services[script->service_count++];
			**service =
				(struct service){ .protocol = each->protocol, .port = each->port };
		}
		script->memberships[i] = (struct membership){ *service, (*service)->count++ };
	}
	for (uint32_t i = 0; i < script->service_count; i++)
		script->services[i].members = allocate(script->services[i].count, sizeof(uint32_t));
	for (uint32_t i = 0; i < script->count; i++)
		script->memberships[i].service->members[script->memberships[i].rank] = i;
	free(known);
}

void script_open(struct script *script, const char *path)
{
	int fd = must(open(path, O_RDONLY), path);
	const struct script_header *header;
	struct stat status;

	must(fstat(fd, &status), path);
	header = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (header == MAP_FAILED || memcmp(header->magic, SCRIPT_MAGIC, sizeof(header->magic)) ||
	    header->steps_at + header->steps * sizeof(struct step) +
			    header->conversations * sizeof(struct conversation) !=
		    (uint64_t)status.st_size)
		errx(1, "%s is not a whole script", path);

	*script = (struct script){ .file = (const char *)header, .count = header->conversations };
	script->notes = script->file + header->notes;
	script->steps = (const void *)(script->file + header->steps_at);
	script->conversations = (const void *)(script->steps + header->steps);
	group(script);
}
