"""Builds HTTP, DNS and TLS messages."""

import struct

OIDS = {
    b"CN": "550403",
    b"serialNumber": "550405",
    b"C": "550406",
    b"L": "550407",
    b"ST": "550408",
    b"streetAddress": "550409",
    b"O": "55040a",
    b"OU": "55040b",
    b"businessCategory": "55040f",
    b"postalCode": "550411",
    b"DC": "0992268993f22c640119",
    b"Email": "2a864886f70d010901",
    b"OID(1.2.3.4)": "2a0304",
}


def http(first_line, headers=(), body=b""):
    return b"\r\n".join([first_line, *headers, b"", body])


def request(uri=b"/", headers=(), body=b"", method=None):
    length = [b"Content-Length: %d" % len(body)] if body else []
    method = method or (b"POST" if body else b"GET")
    return http(b"%s %s HTTP/1.1" % (method, uri), [b"Host: example.org", *headers, *length], body)


def response(body=b"", headers=(), status=b"200 OK"):
    return http(b"HTTP/1.1 " + status, [*headers, b"Content-Length: %d" % len(body)], body)


def chunked(body, size):
    pieces = [body[at : at + size] for at in range(0, len(body), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def vector(size, data):
    return len(data).to_bytes(size, "big") + data


def dns_name(name):
    return b"".join(vector(1, label[:63]) for label in name.split(b".") if label) + b"\0"


def dns(names, kind=1, flags=0x0100, sections=((), (), ())):
    """`sections` holds the encoded names of the answers, the authorities and the additional records."""
    header = struct.pack(">6H", 7, flags, len(names), *map(len, sections))
    questions = b"".join(dns_name(name) + struct.pack(">HH", kind, 1) for name in names)
    rest = struct.pack(">HHI", 1, 1, 60) + vector(2, bytes(4))
    return header + questions + b"".join(name + rest for section in sections for name in section)


def records(handshake, size=16384):
    return b"".join(
        b"\x16\3\3" + vector(2, handshake[at : at + size]) for at in range(0, len(handshake), size)
    )


def _extensions(extensions):
    return vector(2, b"".join(kind.to_bytes(2, "big") + vector(2, data) for kind, data in extensions))


def client_hello(name=None, extensions=(), version=b"\3\3", random=bytes(32)):
    named = [(0, vector(2, b"\0" + vector(2, name)))] if name else []
    usual = [(0x1A1A, b""), (10, vector(2, bytes.fromhex("2a2a 001d 0017"))), (11, vector(1, b"\0"))]
    ciphers = vector(2, bytes.fromhex("0a0a c02f c030"))
    body = version + random + b"\0" + ciphers + b"\1\0" + _extensions([*named, *usual, *extensions])
    return b"\1" + vector(3, body)


def server_hello(extensions=(), version=b"\3\3", random=bytes(32)):
    return b"\2" + vector(3, version + random + b"\0\xc0\x2f\0" + _extensions([(0xFF01, b"\0"), *extensions]))


def der(tag, *parts):
    data = b"".join(parts)
    return bytes([tag]) + (vector(1, data) if len(data) < 128 else b"\x82" + vector(2, data))


def _name(text):
    """From text such as "C=NZ, CN=a + O=b". What does not read so becomes a common name."""

    def attribute(part):
        kind, _, value = part.partition(b"=")
        kind, value = (kind, value) if kind in OIDS else (b"CN", part)
        return der(0x30, der(6, bytes.fromhex(OIDS[kind])), der(12, value))

    return der(0x30, *(der(0x31, *map(attribute, group.split(b" + "))) for group in text.split(b", ")))


def certificate(subject=b"CN=leaf", issuer=b"CN=root", serial=b"\1", signature=b"signed"):
    algorithm = der(0x30, der(6, bytes.fromhex("2b6570")))
    validity = der(0x30, der(23, b"240101000000Z"), der(23, b"340101000000Z"))
    key = der(0x30, algorithm, der(3, bytes(33)))
    members = (
        der(0xA0, der(2, b"\2")),
        der(2, serial),
        algorithm,
        _name(issuer),
        validity,
        _name(subject),
        key,
    )
    return der(0x30, der(0x30, *members), algorithm, der(3, b"\0", signature))


def certificates(*chain):
    return b"\x0b" + vector(3, vector(3, b"".join(vector(3, each) for each in chain)))
