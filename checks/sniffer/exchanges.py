"""Makes exchanges of HTTP, DNS or TLS messages that aim to match a rule with buffers, and to just miss it.

An exchange is a list of (side, bytes), where side 0 is the client.
"""

import gzip
import re
from urllib.parse import quote_from_bytes

from sniffer.witness import Payload, options

from sniffer import messages

MODIFIERS = {
    "http_uri": ("U", "http.uri"),
    "http_raw_uri": ("I", "http.uri.raw"),
    "http_method": ("M", "http.method"),
    "http_host": ("W", "http.host"),
    "http_user_agent": ("V", "http.user.agent"),
    "http_client_body": ("P", "http.request.body"),
    "http_server_body": ("Q", "http.response.body"),
    "http_header": ("H", "http.header"),
    "http_cookie": ("C", "http.cookie"),
    "http_stat_code": ("S", "http.stat.code"),
}
HEADERS = {
    "http.host": b"Host",
    "http.host.raw": b"Host",
    "http.user.agent": b"User-Agent",
    "http.accept": b"Accept",
    "http.accept.enc": b"Accept-Encoding",
    "http.accept.lang": b"Accept-Language",
    "http.connection": b"Connection",
    "http.content.type": b"Content-Type",
    "http.content.len": b"Content-Length",
    "http.referer": b"Referer",
    "http.location": b"Location",
    "http.server": b"Server",
}
FROM_SERVER = r"http\.(stat|response|location|server)|tls\.cert|ja3s"
GREETINGS = {
    "smtp": [(1, b"220 mail\r\n"), (0, b"EHLO client\r\n"), (1, b"250 ok\r\n")],
    "ftp": [(1, b"220 (files)\r\n"), (0, b"USER guest\r\n"), (1, b"331 ok\r\n")],
    "ssh": [(0, b"SSH-2.0-a\r\n"), (1, b"SSH-2.0-b\r\n")],
    "smb": [
        (side, messages.vector(4, b"\xffSMB\x2b" + bytes(4) + bytes([side << 7]) + bytes(25)))
        for side in (0, 1)
    ],
}


def keywords_by_buffer(rule):
    """The rule's keywords under the dotted name of the buffer that they test, or "payload"."""
    steps, sticky = [], "payload"
    for name, value in options(rule):
        if name in MODIFIERS:
            last = max(n for n, step in enumerate(steps) if step[1] == "content")
            steps[last:] = [(MODIFIERS[name][1], *step[1:]) for step in steps[last:]]
        elif not value and re.match(r"(http|dns|tls|ja3s?|file)[._]", name):
            sticky = name.replace("_", ".")
        elif name == "urilen":
            steps.append(("http.uri", "bsize", value))
        else:
            flags = value.rpartition("/")[2] if name == "pcre" else ""
            flagged = [buffer for flag, buffer in MODIFIERS.values() if flag in flags]
            steps.append((flagged[0] if flagged else sticky, name, value))
    grouped = {}
    for buffer, name, value in steps:
        grouped.setdefault(buffer, []).append((name, value))
    return grouped


def _header_lines(text):
    lines = [line.strip(b"~") for line in text.split(b"\r\n")]
    return [line if b":" in line else b"X-Other: " + line for line in lines if line]


def _headers(values, side):
    named = {name: values[buffer] for buffer, name in HEADERS.items() if buffer in values}
    if "http.cookie" in values:
        named[b"Set-Cookie" if side else b"Cookie"] = values["http.cookie"]
    order = [name for name in values.get("http.header.names", b"").split(b"\r\n") if name.strip(b"~")]
    named = dict.fromkeys(order, b"1") | named
    lines = [b"%s: %s" % header for header in named.items()]
    for buffer in "http.header", "http.header.raw", "http.request.header", "http.response.header":
        lines += _header_lines(values.get(buffer, b""))
    return lines


def _first_line(values, side, body):
    protocol = values.get("http.protocol", b"HTTP/1.1")
    if side:
        status = values.get("http.stat.code", b"200"), values.get("http.stat.msg", b"OK")
        return values.get("http.response.line", b" ".join([protocol, *status]))
    uri = quote_from_bytes(values.get("http.uri", b"/"), safe="/?&=+:;,$!*'()@[]{}|<>\"").encode()
    uri = values.get("http.uri.raw", uri)
    method = values.get("http.method", b"POST" if body else b"GET")
    return values.get("http.request.line", b" ".join([method, uri, protocol]))


def _http(values, side):
    body = b"".join(
        values.get(name, b"") for name in ("http.request.body", "file.data", "http.response.body")
    )
    body += values.get("payload", b"")
    headers = _headers(values, side)
    first = _first_line(values, side, body)
    if "http.start" in values:
        first, *more = values["http.start"].rstrip(b"\r\n").split(b"\r\n")
        headers = more + headers
    if b"Content-Encoding: gzip" in headers:
        body = gzip.compress(body)
    others = [line for line in headers if not line.lower().startswith(b"content-length")]
    if "http.content.len" not in values and (body or side or others != headers):
        headers = [*others, b"Content-Length: %d" % len(body)]
    # The first exchange shows both engines that this is HTTP, however odd the second is.
    opening = [(0, messages.request()), (1, messages.response())]
    return [
        *opening,
        *([(0, messages.request())] if side else []),
        (side, messages.http(first, headers, body)),
    ]


def _dns(values, side):
    name = values.get("dns.query") or values.get("dns.queries.rrname") or b"example.org"
    answer = messages.dns_name(values.get("dns.answers.rrname", name))
    asked = [(0, messages.dns([name])), (1, messages.dns([name], flags=0x8180, sections=([answer], (), ())))]
    return [*asked[: side + 1], *([(side, values["payload"])] if "payload" in values else [])]


def _tls(values, side):
    def text(name, otherwise):
        return values.get(name, otherwise).decode(errors="ignore").encode()

    serial = bytes.fromhex("".join(re.findall(r"[0-9A-F]{2}", text("tls.cert.serial", b"").decode())) or "01")
    signature = values.get("tls.certs", b"") + values.get("payload", b"")
    leaf = messages.certificate(
        text("tls.cert.subject", b"CN=leaf"), text("tls.cert.issuer", b"CN=root"), serial, signature
    )
    padding = [(21, values["payload"])] if "payload" in values and not side else []
    hello = messages.records(messages.client_hello(values.get("tls.sni"), padding))
    return [(0, hello), (1, messages.records(messages.server_hello() + messages.certificates(leaf)))]


class Exchange:
    def __init__(self, rule):
        grouped = keywords_by_buffer(rule)
        self.payloads = {name: Payload(steps) for name, steps in grouped.items()}
        self.payloads = {name: payload for name, payload in self.payloads.items() if payload.data}
        named = {"ja3": "tls", "ja3s": "tls", "file": "http"}
        kinds = [
            named.get(kind, kind) for kind in (name.split(".")[0] for name in grouped if name != "payload")
        ]
        self.protocol = kinds[0] if kinds else rule.split()[1]
        flow = dict(options(rule)).get("flow", "")
        self.side = int(
            bool(re.search("to_client|from_server", flow) or re.search(FROM_SERVER, " ".join(grouped)))
        )

    def script(self, **changed):
        values = {name: payload.data for name, payload in self.payloads.items()} | changed
        if self.protocol in GREETINGS:
            return [*GREETINGS[self.protocol], (self.side, values.get("payload", b"NOOP\r\n"))]
        return {"http": _http, "dns": _dns, "tls": _tls}[self.protocol](values, self.side)

    def near_misses(self, random, count):
        misses = [
            (name, data) for name, payload in self.payloads.items() for data in payload.near_misses(random)
        ]
        for name, data in random.sample(misses, min(count, len(misses))):
            yield self.script(**{name: data})


def needs_exchange(rule):
    return rule.split()[1] in ("http", "dns", "tls", *GREETINGS) or set(keywords_by_buffer(rule)) != {
        "payload"
    }
