// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "identify.h"
#include "dns.h"

#define DNS_PORT 53
#define MDNS_PORT 5353 /* which is a protocol of its own to Suricata's rules */

/* A pattern is in lower case. '?' stands for any byte, and ' ' for a space or a tab. */
struct signature {
	enum tg_application application;
	const char *patterns; /* separated by '|' */
};

static const struct signature from_client[] = {
	{ TG_HTTP, "get |post |put |head |options |connect |delete |patch |trace |propfind |"
		   "proppatch |mkcol |copy |move |lock |unlock |checkout |uncheckout |checkin |"
		   "update |label |report |mkworkspace |mkactivity |merge |invalid |"
		   "version-control |baseline-control |pri * http/2" },
	{ TG_TLS, "\x16\x03???\x01|\x16\x03\x01|\x16\x03\x02|\x16\x03\x03" },
	{ TG_SSH, "ssh-" },
	{ TG_SMTP, "ehlo|helo|quit" },
	{ TG_FTP, "user |pass |port |feat" },
	{ TG_SMB, "????\xffsmb|????\xfesmb" },
	{ 0 },
};

static const struct signature from_server[] = {
	{ TG_HTTP, "http/1.1|http/1.0|http/0.9" },
	{ TG_TLS, "\x16\x03???\x02|\x16\x03\x01|\x16\x03\x02|\x16\x03\x03" },
	{ TG_SSH, "ssh-" },
	{ TG_FTP, "220 (" },
	{ TG_SMB, "????\xffsmb|????\xfesmb" },
	{ 0 },
};

static bool fits(char wanted, u8 byte)
{
	return wanted == '?' || (u8)wanted == tg_lower(byte) || (wanted == ' ' && byte == '\t');
}

static bool starts_with_any(struct tg_view data, const char *pattern, bool *early)
{
	for (;;) {
		const char *end = strchrnul(pattern, '|');
		u32 at = 0, len = end - pattern;

		while (at < len && at < data.len && fits(pattern[at], data.data[at]))
			at++;
		if (at == len)
			return true;
		*early |= at == data.len;
		if (!*end)
			return false;
		pattern = end + 1;
	}
}

static bool uses_port(const struct tg_job *job, u16 port)
{
	return job->packet.sport == port || job->packet.dport == port;
}

/* DNS has no fixed bytes, so away from its port only an ordinary query counts. */
static enum tg_answer is_dns(const struct tg_job *job, struct tg_view message, u32 size)
{
	if (uses_port(job, MDNS_PORT))
		return TG_NO;
	if (uses_port(job, DNS_PORT))
		return tg_dns_has_header(message, size);
	return tg_dns_is_query(message, size);
}

enum tg_application tg_identify_stream(const struct tg_job *job, struct tg_view start, bool *early)
{
	const struct signature *signature = tg_to_server(job) ? from_client : from_server;
	enum tg_answer dns = TG_GAVE_UP;
	struct tg_view text = start;

	/* Web servers skip empty lines before a request. */
	while (text.len && (*text.data == '\r' || *text.data == '\n'))
		tg_cut(&text, 1);
	for (; signature->patterns; signature++)
		if (starts_with_any(signature->application == TG_HTTP ? text : start,
				    signature->patterns, early))
			return signature->application;
	if (start.len >= 2) {
		u32 size = tg_be16(tg_cut(&start, 2).data);

		dns = is_dns(job, tg_cut(&start, size), size);
	}
	*early |= dns == TG_GAVE_UP;
	return dns == TG_YES ? TG_DNS : TG_NO_APPLICATION;
}

enum tg_application tg_identify_datagram(const struct tg_job *job, struct tg_view datagram)
{
	return is_dns(job, datagram, datagram.len) == TG_YES ? TG_DNS : TG_NO_APPLICATION;
}
