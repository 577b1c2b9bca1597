"""Odd HTTP, DNS and TLS exchanges, each with rule keywords that state what a buffer holds in it."""

import gzip
import hashlib
import zlib

from sniffer.messages import (
    certificate,
    certificates,
    chunked,
    client_hello,
    dns,
    dns_name,
    http,
    records,
    request,
    response,
    server_hello,
    vector,
)

WORD = b"a-hidden-word"
PAGE = b"<p>" * 300 + WORD + b"</p>" * 20
# A Brotli stream of one uncompressed block, and an empty last one.
BROTLI = ((len(PAGE) - 1) << 4 | 1 << 20).to_bytes(3, "little") + PAGE + b"\3"
CHUNKED = b"Transfer-Encoding: chunked"
FORM = (
    b'--edge\r\nContent-Disposition: form-data; name="a"\r\n\r\nfield\r\n'
    b'--edge\r\nContent-Disposition: form-data; name="b"; filename="b"\r\n\r\nfile\r\n--edge--\r\n'
)
LEAF = certificate(
    b"C=NZ, ST=a, L=b, O=c + OU=d, DC=e, Email=f, serialNumber=g, streetAddress=h, postalCode=i, "
    b"businessCategory=j, OID(1.2.3.4)=k, CN=\xc3\xa9",
    serial=b"\0\x9f\1",
)
JA3 = b"771,49199-49200,0-10-11,29-23,0"


def asked(*parts, **named):
    return [(0, request(*parts, **named))]


def answered(message, method=None):
    return [*asked(method=method), (1, message)]


def coded(coding, body):
    return answered(response(body, [b"Content-Encoding: " + coding]))


def shaken(*server, size=16384):
    return [(0, records(client_hello(b"name.test"), size)), (1, records(b"".join(server), size))]


def exactly(buffer, value):
    return f'{buffer}; content:"|{value.hex(" ")}|"; bsize:{len(value)};'


IN_PAGE = f'flow:to_client; file.data; content:"<p>{WORD.decode()}</p>"; offset:897; depth:20;'
HTTP = [
    *(
        (exactly("http.uri", normal), asked(raw))
        for raw, normal in [
            (b"/%61%2Fb%u0063?%64+e=%zz%", b"/a/bc?d+e=%zz%"),
            (b"/one/./two/../three//four\\five", b"/one/three/four/five"),
            (b"/up/%2e%2e/%252e", b"/%2e"),
            (b"/last/dots/..", b"/last"),
            (b"/last/slash/./", b"/last/slash"),
            (b"../relative/", b"relative/"),
            (b"/%c0%afover%ef%bc%a1%c3%a9%ff%e2%82", b"//overA\xe9??"),
            (b"/with space?a=/../b#%41", b"/with space?a=/../b#A"),
            (b"http://user:secret@Proxied.Test:81/Path", b"/Path"),
        ]
    ),
    (exactly("http.host", b"proxied.test"), asked(b"http://user@Proxied.Test.:81/")),
    (exactly("http.host", b"[fd02::2]"), [(0, http(b"GET / HTTP/1.1", [b"host:  [FD02::2]:80 "]))]),
    (exactly("http.user_agent", b"one, two"), asked(headers=[b"User-Agent: one", b"user-agent:two"])),
    (exactly("http.user_agent", b"fol ded"), asked(headers=[b"User-Agent: fol", b" ded"])),
    (
        "flow:to_server; " + exactly("http.header", b"Host: example.org\r\nA: b\r\n: bare\r\n"),
        asked(headers=[b"Cookie: hidden", b"A :\tb ", b"bare"]),
    ),
    (exactly("http.uri", b"/bare-lf"), [(0, b"GET /bare-lf HTTP/1.1\nHost: a\n\n")]),
    (exactly("http.uri", b"/third"), [(0, request() + request(body=b"GET /no") + request(b"/third"))]),
    (exactly("http.response_line", b"HTTP/1.1 201 Made\r\n"), answered(response(status=b"201 Made"))),
    (
        "flow:to_client; " + exactly("http.start", b"HTTP/1.1 202 Start\r\n\r\nContent-Length: 0\r\n\r\n"),
        answered(response(status=b"202 Start")),
    ),
    (
        'http.request_body; content:"in-chunks"; startswith;',
        [(0, http(b"POST / HTTP/1.1", [CHUNKED], chunked(b"in-chunks", 2)))],
    ),
    (
        'flow:to_server; http.header; content:"Late|3a 20|trailer";',
        [(0, http(b"POST / HTTP/1.1", [CHUNKED], b"1;x=y\r\na\r\n0\r\nLate: trailer\r\n\r\n"))],
    ),
    (
        'http.request_body; content:"packed-request";',
        asked(headers=[b"Content-Encoding: gzip"], body=gzip.compress(b"packed-request" * 9)),
    ),
    (
        'flow:to_server; file.data; content:"file"; startswith;',
        asked(headers=[b"Content-Type: multipart/form-data; boundary=edge"], body=FORM),
    ),
    (
        'http.request_body; content:"x="; base64_decode:bytes 0, relative; '
        'base64_data; content:"inner"; endswith;',
        asked(body=b"x=dGhlIGlubmVy&y=1"),
    ),
    (
        f'http.user_agent; to_sha256; content:"|{hashlib.sha256(b"hashed").hexdigest()}|";',
        asked(headers=[b"User-Agent: hashed"]),
    ),
    (IN_PAGE, answered(response(PAGE))),
    (IN_PAGE, answered(http(b"HTTP/1.0 200 OK", [], PAGE))),
    (IN_PAGE, answered(http(b"HTTP/1.1 200 OK", [CHUNKED], chunked(PAGE, 7)))),
    (IN_PAGE, answered(http(b"HTTP/1.1 100 Continue") + response(PAGE))),
    (
        IN_PAGE,
        [(0, request(method=b"HEAD") + request()), (1, response(PAGE)[: -len(PAGE)] + response(PAGE))],
    ),
    (IN_PAGE, coded(b"gzip", gzip.compress(PAGE))),
    (IN_PAGE, coded(b"deflate", zlib.compress(PAGE, wbits=-15))),
    (IN_PAGE, coded(b"br", BROTLI)),
    (IN_PAGE, coded(b"g\0zip", gzip.compress(PAGE))),
    (IN_PAGE, coded(b"gzip", b"\x1f\x8b\x08\x80" + gzip.compress(PAGE)[4:-8] + bytes(8))),
    (
        IN_PAGE,
        answered(
            http(b"HTTP/1.1 200 OK", [CHUNKED, b"Content-Encoding: gzip"], chunked(gzip.compress(PAGE), 20))
        ),
    ),
]
# Heads that only a lax client reads. Suricata reads some of them differently when they are split.
LAX_HTTP = [
    (IN_PAGE, answered(head + chunked(PAGE, 7)))
    for head in [
        b"HTTP/1.1 200 OK\r\nTransfer\0-Encoding: chun\0ked\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding\r\n :\r\n chunked\r\n\r\n",
        b"HTTP/1.1 200 OK\rTransfer-Encoding: chunked\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nA: b\r\n\r\r\nTransfer-Encoding: chunked\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\n\r\r\n",
        b"\0HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nA: b\n \n",
    ]
] + [
    (IN_PAGE, answered(http(b"HTTP/1.1 200 OK", [b"Content-Length: 905"], PAGE + b"\n"))),
    (
        'flow:to_client; file.data; content:"not packed"; offset:9;',
        coded(b"gzip", b'{"said": "not packed", "in": "any way at all"}'),
    ),
]
NAMES = [dns_name(b"first.test")], [b"\2ns\xc0\x0c"], [dns_name(b"extra.test")]
REPLY = [(0, dns([b"zone.test"])), (1, dns([b"zone.test"], flags=0x8183, sections=NAMES))]
DNS = [
    (exactly("dns.query", b"Second.test"), [(0, dns([b"first.test", b"Second.test"]))]),
    (exactly("dns.authorities.rrname", b"ns.zone.test"), REPLY),
    (exactly("dns.additionals.rrname", b"extra.test"), REPLY),
    ("dns.rcode:3;", REPLY),
    ("dns.opcode:3-5;", [(0, dns([b"notify.test"], flags=0x2000))]),
    ("dns.rrtype:16;", [(0, dns([b"text.test"], kind=16))]),
]
FINGERPRINT = hashlib.sha1(LEAF).digest().hex(":").encode()
TLS = [
    (exactly("tls.sni", b"name.test"), shaken(server_hello(), size=23)),
    (exactly("ja3.string", JA3), shaken(server_hello())),
    (exactly("ja3.hash", hashlib.md5(JA3).hexdigest().encode()), shaken(server_hello())),
    (exactly("ja3s.string", b"771,49199,65281"), shaken(server_hello())),
    (exactly("tls.alpn", b"h2"), [(0, records(client_hello(None, [(16, vector(2, b"\3odd\2h2"))])))]),
    (exactly("tls.random", b"r" * 32), shaken(server_hello(random=b"r" * 32))),
    ("tls.version:1.3;", shaken(server_hello([(43, b"\3\4")]))),
    ("tls.version:1.1;", shaken(server_hello(version=b"\3\2"))),
    *(
        (
            keywords,
            shaken(server_hello(), certificates(LEAF, certificate(signature=b"of-the-root")), size=100),
        )
        for keywords in [
            'tls.cert_subject; content:"C=NZ, ST=a, L=b, O=c + OU=d, DC=e, Email=f"; startswith;',
            'tls.cert_subject; content:"serialNumber=g, streetAddress=h, postalCode=i, businessCategory=j";',
            'tls.cert_subject; content:"OID(1.2.3.4)=k, CN=|c3 a9|"; endswith;',
            exactly("tls.cert_serial", b"00:9F:01"),
            exactly("tls.cert_fingerprint", FINGERPRINT),
            'tls.certs; content:"of-the-root"; endswith;',
        ]
    ),
    (
        exactly("tls.sni", b"name.test"),
        [*asked(b"name.test:443", method=b"CONNECT"), (1, http(b"HTTP/1.1 200 OK")), *shaken(server_hello())],
    ),
]
