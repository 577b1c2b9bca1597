/*
 * tollgate-read-capture CAPTURE SCRIPT: turns a capture into a script for the player, and prints
 * the script's ports as JSON. For a capture that it cannot use, it says why and exits with
 * status 2.
 */
#include <arpa/inet.h>
#include <inttypes.h>
#include <pcap/pcap.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "../player/fatal.h"
#include "fragments.h"
#include "losses.h"
#include "steps.h"

#define MOST_SERVICES 1000
#define SERVICES (2 << 16)
/* The proof's ports, one for each defence of a chain. See measuring/proofs/probes.py. */
#define FIRST_PROOF_PORT 4240
#define LAST_PROOF_PORT 4242

static char damage[PCAP_ERRBUF_SIZE + 64]; /* why the file could not be read to its end */
static uint32_t conversations[SERVICES];   /* by service; 0 for one that is left out */

static _Noreturn __attribute__((format(printf, 1, 2))) void refuse(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(2);
}

/* Beside the script, since /tmp may be in memory. */
static FILE *temporary(const char *script)
{
	char *name;
	FILE *file;

	must(asprintf(&name, "%s.XXXXXX", script), "asprintf");
	if (!(file = fdopen(must(mkstemp(name), name), "w+")))
		err(1, "%s", name);
	unlink(name);
	free(name);
	return file;
}

/* Returns the number of packets. */
static uint64_t read_capture(const char *path, struct flows *flows)
{
	char error[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_open_offline(path, error);
	struct pcap_pkthdr *header;
	const uint8_t *data;
	uint64_t count = 0;
	int status, link_type;

	if (!capture)
		refuse("it is not a pcap or pcapng capture (%s). If it is compressed, unpack it first.",
		       error);
	if (!decodes_link_type(link_type = pcap_datalink(capture)))
		refuse("its link type is %s. Only Ethernet, raw IP, loopback and Linux cooked captures can be read.",
		       pcap_datalink_val_to_description_or_dlt(link_type));
	while ((status = pcap_next_ex(capture, &header, &data)) == 1) {
		struct span frame = { data, header->caplen,
				      header->len > header->caplen ? header->len : header->caplen };
		struct packet packet = { .number = ++count, .second = (uint32_t)header->ts.tv_sec };

		if (decode(link_type, frame, &packet) && !flows_add(flows, &packet))
			refuse("it has over %d million conversations, or over %d million packets with payload. Take a part of it, as with: editcap -r IN OUT 1-%" PRIu64,
			       MOST_FLOWS / 1000000, MOST_PIECES / 1000000, count - 1);
	}
	if (status == PCAP_ERROR)
		snprintf(damage, sizeof(damage),
			 "; the file cannot be read after packet %" PRIu64 " (%s)", count,
			 pcap_geterr(capture));
	pcap_close(capture);
	abandon_fragments();
	if (fflush(flows->spool))
		err(1, "cannot write a temporary file");
	return count;
}

static uint32_t service_of(const struct flow *flow)
{
	return 2 * flow->ends[flow->server].port + (flow->protocol == IPPROTO_UDP);
}

static int busiest_first(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	if (conversations[a] != conversations[b])
		return conversations[a] > conversations[b] ? -1 : 1;
	return a < b ? -1 : 1;
}

/* Fills `conversations`, and returns their sum. Each service costs the server a socket. */
static uint32_t choose_services(const struct flows *flows)
{
	static uint32_t ranking[SERVICES];
	uint32_t kept = 0;

	for (const struct flow *flow = flows->flows; flow < flows->flows + flows->count; flow++) {
		uint16_t port = flow->ends[flow->server].port;

		if (!flow->has_payload)
			losses[NO_PAYLOAD]++;
		else if (port >= FIRST_PROOF_PORT && port <= LAST_PROOF_PORT)
			losses[PROOF_PORT]++;
		else
			conversations[service_of(flow)]++;
	}
	for (uint32_t i = 0; i < SERVICES; i++)
		ranking[i] = i;
	qsort(ranking, SERVICES, sizeof(*ranking), busiest_first);
	for (uint32_t i = 0; i < MOST_SERVICES; i++)
		kept += conversations[ranking[i]];
	for (uint32_t i = MOST_SERVICES; i < SERVICES; i++) {
		losses[RARE_PORT] += conversations[ranking[i]];
		conversations[ranking[i]] = 0;
	}
	return kept;
}

static void print_services(void)
{
	const char *separator = "";
	uint32_t most = 0;

	printf("{\"flows\": [");
	for (uint32_t i = 0; i < SERVICES; i++) {
		if (conversations[i]) {
			printf("%s{\"protocol\": \"%s\", \"port\": %u}", separator,
			       i % 2 ? "udp" : "tcp", i / 2);
			separator = ", ";
			most = conversations[i] > most ? conversations[i] : most;
		}
	}
	printf("], \"addresses\": %u}\n", (most + PORTS - 1) / PORTS);
}

static void write_conversation(struct writer *writer, const struct flows *flows,
			       const struct flow *flow)
{
	char ends[2][64], address[INET6_ADDRSTRLEN], name[192];
	bool ipv6 = flow->version == 6;

	for (int side = 0; side < 2; side++) {
		inet_ntop(ipv6 ? AF_INET6 : AF_INET, flow->ends[side].address, address,
			  sizeof(address));
		snprintf(ends[side], sizeof(ends[side]), ipv6 ? "[%s]:%u" : "%s:%u", address,
			 flow->ends[side].port);
	}
	snprintf(name, sizeof(name), "%s to %s, from packet %" PRIu64, ends[!flow->server],
		 ends[flow->server], flow->number);
	losses[WAS_IPV6] += ipv6;
	writer_conversation(writer, name, flow->protocol, flow->ends[flow->server].port);
	write_steps(writer, flows, flow);
}

/* The caller frees it. */
static char *summary(const char *prefix, uint64_t packets, uint32_t kept, const char *suffix)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		err(1, "open_memstream");
	fprintf(stream, "%spackets: %" PRIu64 "; usable conversations: %u", prefix, packets, kept);
	print_losses(stream);
	fprintf(stream, "%s%s", damage, suffix);
	fclose(stream);
	return text;
}

int main(int argc, char **argv)
{
	static struct flows flows;
	static struct writer writer;
	uint64_t packets;
	uint32_t kept;
	FILE *script;
	char *notes;

	if (argc != 3)
		refuse("usage: tollgate-read-capture CAPTURE SCRIPT");
	flows_open(&flows, temporary(argv[2]));
	packets = read_capture(argv[1], &flows);
	if (!(kept = choose_services(&flows)))
		refuse("%s", summary("it has no TCP or UDP conversation with a payload (", packets,
				     0, ")."));

	if (!(script = fopen(argv[2], "w")))
		err(1, "%s", argv[2]);
	writer_open(&writer, script, temporary(argv[2]), kept);
	for (const struct flow *flow = flows.flows; flow < flows.flows + flows.count; flow++)
		if (flow->has_payload && conversations[service_of(flow)])
			write_conversation(&writer, &flows, flow);
	writer_close(&writer,
		     notes = summary("note: capture: in the capture, ", packets, kept, "\n"));
	free(notes);
	print_services();
	return 0;
}
