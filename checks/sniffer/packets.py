"""Builds IP packets, TCP conversations and capture files."""

import struct
from ipaddress import ip_address

FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
ICMP, TCP, UDP, ICMP6 = 1, 6, 17, 58
CLIENT, SERVER = "10.1.0.2", "10.2.0.2"


def checksum(data):
    return struct.pack(">H", -int.from_bytes(data + bytes(len(data) % 2), "big") % 0xFFFF)


def ip(src, dst, proto, body, *, ttl=64, ident=1, fragment=0, tos=0, options=b""):
    hosts = ip_address(src).packed + ip_address(dst).packed
    if ":" in src:
        return struct.pack(">IHBB", 6 << 28, len(body), proto, ttl) + hosts + body
    size = 20 + len(options)
    head = struct.pack(">BBHHHBB", 0x40 | size // 4, tos, size + len(body), ident, fragment, ttl, proto)
    return head + checksum(head + hosts + options) + hosts + options + body


def _transport(src, dst, proto, before, after, **fields):
    pseudo = ip_address(src).packed + ip_address(dst).packed
    pseudo += struct.pack(">HH", proto, len(before) + 2 + len(after))
    total = checksum((b"" if proto == ICMP else pseudo) + before + after)
    return ip(src, dst, proto, before + (total if any(total) else b"\xff\xff") + after, **fields)


def udp(src, sport, dst, dport, data, **fields):
    return _transport(src, dst, UDP, struct.pack(">HHH", sport, dport, 8 + len(data)), data, **fields)


def icmp(src, dst, kind, code, data, *, echo=(1, 1), **fields):
    proto = ICMP6 if ":" in src else ICMP
    return _transport(src, dst, proto, bytes([kind, code]), struct.pack(">HH", *echo) + data, **fields)


def tcp(src, sport, dst, dport, seq, ack, flags, data=b"", *, window=65535, **fields):
    options = struct.pack(">BBH", 2, 4, 1460) if flags & SYN else b""
    head = struct.pack(
        ">HHIIBBH", sport, dport, seq % 2**32, ack % 2**32, 80 + 4 * len(options), flags, window
    )
    return _transport(src, dst, TCP, head, bytes(2) + options + data, **fields)


def fragments(packet, size, ident=7):
    """Cuts a packet with no IP options into fragments of `size` bytes of data."""
    six = packet[0] >> 4 == 6
    hosts = (packet[8:24], packet[24:40]) if six else (packet[12:16], packet[16:20])
    src, dst = (str(ip_address(host)) for host in hosts)
    proto, body = (packet[6], packet[40:]) if six else (packet[9], packet[20:])
    result = []
    for at in range(0, len(body), size):
        more, piece = at + size < len(body), body[at : at + size]
        if six:
            result.append(ip(src, dst, 44, struct.pack(">BxHI", proto, at | more, ident) + piece))
        else:
            result.append(ip(src, dst, proto, piece, ident=ident, fragment=more << 13 | at // 8))
    return result


class Connection:
    """One TCP connection. Side 0 is the client, and each method returns packets."""

    def __init__(self, port=40000, service=5201, client=CLIENT, server=SERVER, isn=1000):
        self.ends = [(client, port), (server, service)]
        self.origin = [isn + 1, 5001]
        self.sent = [0, 0]

    def segment(self, at, data, side=0, flags=ACK | PSH, **fields):
        seq, ack = self.origin[side] + at, self.origin[1 - side] + self.sent[1 - side]
        ends = (*self.ends[side], *self.ends[1 - side])
        return tcp(*ends, seq, ack if flags & ACK else 0, flags, data, **fields)

    def acknowledgement(self, side):
        return self.segment(self.sent[side], b"", side, ACK)

    def open(self):
        return [self.segment(-1, b"", 0, SYN), self.segment(-1, b"", 1, SYN | ACK), self.acknowledgement(0)]

    def send(self, data, side=0, cuts=None):
        """The segments of `data`, cut at the given places or at the usual MSS."""
        edges = [0, *(range(1460, len(data), 1460) if cuts is None else cuts), len(data)]
        start = self.sent[side]
        self.sent[side] += len(data)
        return [self.segment(start + edges[i], data[edges[i] : end], side) for i, end in enumerate(edges[1:])]

    def say(self, data, side=0, cuts=None):
        return [*self.send(data, side, cuts), self.acknowledgement(1 - side)]

    def close(self):
        packets = []
        for side in 0, 1:
            packets.append(self.segment(self.sent[side], b"", side, FIN | ACK))
            self.sent[side] += 1
        return [*packets, self.acknowledgement(0)]


def ethertype(packet):
    return b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\x00"


def ethernet(packet):
    return bytes(12) + ethertype(packet) + packet


TUNNELS = {
    "ip-in-ip": lambda hosts, packet: ip(*hosts, 41 if packet[0] >> 4 == 6 else 4, packet),
    "gre": lambda hosts, packet: ip(*hosts, 47, b"\x20\0" + ethertype(packet) + b"key." + packet),
    "gre-ethernet": lambda hosts, packet: ip(*hosts, 47, b"\0\0\x65\x58" + ethernet(packet)),
    "geneve": lambda hosts, packet: udp(
        hosts[0], 50000, hosts[1], 6081, b"\0\0\x65\x58\0\0\1\0" + ethernet(packet)
    ),
    "vxlan": lambda hosts, packet: udp(
        hosts[0], 50000, hosts[1], 4789, b"\x08\0\0\0\0\0\1\0" + ethernet(packet)
    ),
}


def tunnelled(kind, packet):
    return TUNNELS[kind](("192.0.2.1", "192.0.2.2"), packet)


def write_pcap(path, packets, framing=ethernet):
    """Packets are 10 microseconds apart. A number in their place is a pause in seconds."""
    records, now = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 1)], 1_700_000_000 * 10**6
    for packet in packets:
        if isinstance(packet, int):
            now += packet * 10**6
            continue
        now += 10
        frame = framing(packet)
        records.append(struct.pack("<IIII", *divmod(now, 10**6), len(frame), len(frame)) + frame)
    path.write_bytes(b"".join(records))
    return path
