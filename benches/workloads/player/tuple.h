/*
 * The client's address and port tell the server which conversation to play, so that nothing but the
 * script's own bytes crosses the links.
 *
 * Each pass through the script comes from the next client address. Within one address, a service's
 * conversations take consecutive ports, so the port modulo their number gives the conversation. A
 * service with more conversations than there are ports spreads each pass over several addresses.
 */
#pragma once

#include <netinet/in.h>

#include "script.h"

struct clients {
	uint32_t first; /* in host byte order */
	uint32_t count;
};

static inline uint32_t addresses_per_pass(const struct service *service)
{
	return (service->count + PORTS - 1) / PORTS;
}

static inline struct sockaddr_in tuple_encode(struct clients clients, struct membership member,
					      uint64_t pass)
{
	uint32_t count = member.service->count, width = addresses_per_pass(member.service);
	uint32_t groups = clients.count / width, passes_per_group = width * PORTS / count;
	uint32_t slot = pass / groups % passes_per_group * count + member.rank;

	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(clients.first + pass % groups * width + slot % width),
		.sin_port = htons(FIRST_PORT + slot / width),
	};
}

/* The conversation's index, or -1 if the player's client cannot have sent this. */
static inline int64_t tuple_decode(struct clients clients, const struct service *service,
				   const struct sockaddr_in *peer)
{
	uint32_t address = ntohl(peer->sin_addr.s_addr) - clients.first;
	uint32_t port = ntohs(peer->sin_port), width = addresses_per_pass(service);

	if (address >= clients.count || port < FIRST_PORT)
		return -1;
	return service->members[((port - FIRST_PORT) * width + address % width) % service->count];
}
