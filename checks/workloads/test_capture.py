"""The capture reader: which conversations it finds, and what it says of the rest."""

import gzip
import random
import struct

import pytest
from sniffer.packets import ACK, RST, Connection, ethertype, fragments, icmp, ip, udp

CLIENT, SERVER = "192.0.2.7", "198.51.100.9"
CLIENT6, SERVER6 = "2001:db8::7", "2001:db8::9"
REQUEST, REPLY = b"GET /a HTTP/1.1\r\n\r\n", bytes(range(256)) * 20


def ethernet(packet):
    return bytes(12) + ethertype(packet) + packet


def pcap(frames, link=1, snap=1 << 18, order="<"):
    head = struct.pack(f"{order}IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, link)
    return head + b"".join(
        struct.pack(f"{order}4I", 1, 0, len(frame[:snap]), len(frame)) + frame[:snap] for frame in frames
    )


def pcapng(frames):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    head = block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)) + block(
        1, struct.pack("<HHI", 1, 0, 0)
    )
    return head + b"".join(block(6, struct.pack("<5I", 0, 0, 0, len(f), len(f)) + f) for f in frames)


def connection(client=CLIENT, server=SERVER, **fields):
    return Connection(client=client, server=server, service=8080, **fields)


def exchange(flow):
    return [*flow.open(), *flow.say(REQUEST), *flow.say(REPLY, 1), *flow.close()]


@pytest.fixture
def read(tools):
    def read(content):
        if not isinstance(content, bytes):
            content = pcap(map(ethernet, content))
        (file := tools.folder / "capture").write_bytes(content)
        return tools.read(file)

    return read


def test_every_framing_gives_the_same_conversation(read):
    framings = [
        ethernet,
        lambda packet: bytes(12) + b"\x88\xa8\0\1\x81\0\0\2" + ethertype(packet) + packet,
        lambda packet: bytes(12) + b"\x88\x47\0\0\0\x40\0\0\1\x40" + packet,
        lambda packet: bytes(12) + b"\x88\x64\x11\0\0\1\0\0\0\x21" + packet,
        lambda packet: ethernet(ip(CLIENT, SERVER, 4, packet)),
        lambda packet: ethernet(ip(CLIENT, SERVER, 47, b"\x10\0\x88\xbe" + bytes(12) + ethernet(packet))),
        lambda packet: ethernet(packet) + b"padding",
    ]
    frames = [
        frame(packet)
        for port, frame in enumerate(framings, 2000)
        for packet in exchange(connection(port=port))
    ]
    frames += map(ethernet, exchange(connection(CLIENT6, SERVER6)))
    flows, notes, found = read(pcap(frames))
    assert flows == [{"protocol": "tcp", "port": 8080}]
    assert [each.steps for each in found] == [[(0, REQUEST), (1, REPLY)]] * 8
    assert found[0].name == "192.0.2.7:2000 to 198.51.100.9:8080, from packet 1"
    assert found[-1].name.startswith("[2001:db8::7]:40000 to [2001:db8::9]:8080")
    assert notes.endswith("usable conversations: 8; IPv6 conversations played over IPv4: 1\n")


@pytest.mark.parametrize(
    "file",
    [
        lambda packets: pcapng(map(ethernet, packets)),
        lambda packets: pcap(packets, link=101, order=">"),
        lambda packets: pcap([bytes(14) + ethertype(packet) + packet for packet in packets], link=113),
        lambda packets: pcap([ethertype(packet) + bytes(18) + packet for packet in packets], link=276),
    ],
    ids=["pcapng", "raw", "cooked", "cooked2"],
)
def test_every_file_format_gives_the_same_conversation(read, file):
    _, _, (found,) = read(file(exchange(connection())))
    assert found.steps == [(0, REQUEST), (1, REPLY)]


def test_a_stream_is_put_in_order_once_across_the_wrap_of_its_sequence_numbers(read):
    flow = connection(isn=2**32 - 3000)
    opening, (a, b, c, d) = flow.open(), flow.send(REPLY)
    overlap, reset = flow.segment(1000, REPLY[1000:2400]), flow.segment(len(REPLY), b"stray", flags=RST | ACK)
    _, _, (found,) = read([*opening, b, a, a, overlap, d, c, b, reset, *flow.send(b"ok", 1)])
    assert found.steps == [(0, REPLY), (1, b"ok")]


def test_short_segments_stay_apart_and_reused_ports_begin_a_new_conversation(read):
    first, second = connection(), connection(isn=77)
    packets = [*first.open(), *first.send(b"220", 1), *first.send(b"HELO", cuts=[2]), *first.close()]
    _, _, found = read(packets + exchange(second))
    assert [each.steps for each in found] == [
        [(1, b"220"), (0, b"HE"), (0, b"LO")],
        [(0, REQUEST), (1, REPLY)],
    ]


def test_without_a_handshake_the_lower_port_is_the_server(read):
    flow = connection()
    _, _, (found,) = read([*flow.send(b"rest", 1), *flow.send(REQUEST)])
    assert (found.port, found.steps) == (8080, [(1, b"rest"), (0, REQUEST)])


def test_a_gap_keeps_its_length_and_a_huge_one_ends_the_stream(read):
    flow = connection()
    opening, (a, _, c, d) = flow.open(), flow.send(REPLY, 1)
    _, notes, (found,) = read([*opening, a, c, d, flow.segment(1 << 30, b"far", 1)])
    assert found.stream(1) == REPLY[:1460] + bytes(1460) + REPLY[2920:]
    assert "after a gap of over 16 MiB: 3; bytes missing from the capture and played as zeros: 1460" in notes


def test_cut_packets_keep_their_length(read):
    packets = [*exchange(connection()), udp(CLIENT, 5000, SERVER, 53, b"q" * 100)]
    _, notes, (stream, datagram) = read(pcap(map(ethernet, packets), snap=64))
    assert stream.stream(0) == REQUEST[:10] + bytes(9)
    assert (len(stream.stream(1)), stream.stream(1)[1460:1471]) == (len(REPLY), REPLY[1460:1470] + b"\0")
    assert datagram.stream(0) == b"q" * 22 + bytes(78)
    assert f"played as zeros: {9 + len(REPLY) - 40 + 78}" in notes


@pytest.mark.parametrize("ends", [(CLIENT, SERVER), (CLIENT6, SERVER6)])
def test_fragments_are_reassembled(read, ends):
    answer = udp(ends[1], 53, ends[0], 5000, REPLY)
    packets = [udp(ends[0], 5000, ends[1], 53, b"q"), *fragments(answer, 1200)[::-1]]
    _, notes, (found,) = read([*packets, *fragments(answer, 1200, ident=8)[1:]])
    assert (found.protocol, found.steps) == ("udp", [(0, b"q"), (1, REPLY)])
    assert "missing fragments: 1" in notes


def test_datagrams_without_a_reply_are_acknowledged_by_empty_ones(read):
    syslog = [udp(CLIENT, 5000, SERVER, 514, b"line")] * 10
    _, _, (one_way, answer_alone) = read([*syslog, udp(SERVER, 53, CLIENT, 5000, b"answer")])
    assert one_way.steps == [(0, b"line")] * 8 + [(1, b"")] + [(0, b"line")] * 2 + [(1, b"")]
    assert (answer_alone.port, answer_alone.steps) == (53, [(0, b""), (1, b"answer")])


def test_what_is_left_out_is_counted(read):
    packets = [*exchange(connection()), *connection(port=1).open(), icmp(CLIENT, SERVER, 8, 0, b"")]
    frames = [*map(ethernet, packets), bytes(12) + b"\x08\x06" + bytes(28), bytes(12) + b"\x08\x00E"]
    _, notes, found = read(pcap([*frames, bytes(100)])[:-50])
    assert len(found) == 1
    for part in ("not IP: 1", "neither TCP nor UDP: 1", "invalid headers: 1", "no payload: 1"):
        assert part in notes
    assert f"cannot be read after packet {len(frames)} (truncated" in notes


def test_the_busiest_ports_are_kept_and_the_start_samples_the_whole_capture(read):
    ports = [*range(2000, 3010), 3009]
    flows, notes, found = read([udp(CLIENT, 5000 + n, SERVER, port, b"x") for n, port in enumerate(ports)])
    assert [flow["port"] for flow in flows] == [*range(2000, 2999), 3009]
    assert "busiest server ports: 10" in notes
    assert sorted(each.port for each in found) == [*range(2000, 2999), 3009, 3009]
    assert {each.port // 250 for each in found[:400]} >= {8, 9, 10, 11}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a pcap or pcapng capture"),
        (gzip.compress(pcap([])), "If it is compressed, unpack it first"),
        (pcap([], link=105), "its link type is 802.11"),
        (pcap([ethernet(icmp(CLIENT, SERVER, 8, 0, b""))]), "neither TCP nor UDP: 1"),
    ],
    ids=["empty", "gzip", "wifi", "ping"],
)
def test_an_unusable_file_is_refused_with_the_cause(tools, content, cause):
    (file := tools.folder / "capture").write_bytes(content)
    done = tools.try_reading(file)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_damaged_headers_give_a_script_that_plays(read, tools):
    chance = random.Random(1)
    frames = []
    for port in range(1024, 1324):
        ends = chance.choice([(CLIENT, SERVER), (CLIENT6, SERVER6)])
        packets = [
            *exchange(connection(*ends, port=port)),
            *fragments(udp(ends[0], port, ends[1], 7, REPLY), 2400),
        ]
        for frame in map(bytearray, map(ethernet, packets)):
            if chance.random() < 0.2:
                frame[chance.randrange(12, 54)] ^= 1 << chance.randrange(8)
            frames.append(bytes(frame[: chance.choice([None] * 9 + [chance.randrange(90)])]))
    _, _, found = read(pcap(frames))
    assert len(found) > 500
    (played,) = tools.play("--seconds 0.5 --connections 8 --timeout 10")
    assert (played["failed_share"], played["conversations"] > 0) == (0, True)
