"""Properties of flow tracking and reassembly, on the sniffer's engine and on the kernel module's."""

import json
from random import Random

import pytest
from sniffer.engines import numbered
from sniffer.packets import ACK, CLIENT, FIN, RST, SERVER, SYN, Connection
from sniffer.shapes import MARKER, RULES, covers, scrambled, surrounded

from sniffer import packets

LEFT, RIGHT = MARKER[:9], MARKER[9:]


@pytest.fixture(params=["sniffer", "kmod"])
def replay(request, engines):
    return lambda capture, *more, rules=RULES: engines.replay(
        rules, capture, "--engine", request.param, *more
    )


def test_the_very_segment_that_completes_a_marker_is_dropped(replay):
    random, capture, expected = Random(1), [], []
    for port in range(20000, 21000):
        text = random.choice([MARKER, MARKER.swapcase(), MARKER[:-1] + b"8"])
        data = surrounded(random, text)
        opening, segments, ranges = scrambled(random, port, data, pieces=random.choice([3, 8, 30]))
        capture += opening
        if not text.endswith(b"8"):
            start = data.index(text)
            needed = next(n for n in range(len(ranges) + 1) if covers(ranges[:n], start, start + len(text)))
            expected.append(len(capture) + needed)
        capture += segments
    outcome = replay(capture)
    assert [event["pcap_cnt"] for event in outcome.alerts] == expected
    assert outcome.counters["uninspected"] == 0


def test_a_split_marker_is_found_late_in_a_flow_and_after_a_long_pause(replay):
    connection = Connection()
    capture = connection.open()
    for _ in range(100):
        capture += connection.say(bytes(60000), cuts=[])
    capture += [*connection.say(LEFT), 86400, *Connection(40001).open(), *connection.say(RIGHT)]
    outcome = replay(capture, "--memory=1")
    assert (outcome.sids, outcome.counters["uninspected"]) == ([1], 0)


def test_a_blocked_flow_stays_blocked_and_its_ports_can_be_used_again(replay):
    first, second = Connection(), Connection(isn=900000)
    second.origin[1] = 777
    marked = first.open() + first.send(MARKER)
    capture = [*marked, marked[-1], *first.send(b"more"), *second.open(), *second.say(b"clean")]
    assert replay(capture).counters["dropped"] == 3


@pytest.mark.parametrize("flags", [SYN, SYN | ACK, RST])
def test_a_stray_syn_or_reset_does_not_wipe_a_streams_history(replay, flags):
    connection = Connection()
    capture = connection.open() + connection.say(LEFT)
    capture += [connection.segment(len(LEFT), b"", 0, flags), *connection.say(RIGHT)]
    assert replay(capture).sids == [1]


@pytest.mark.parametrize("offset", [-1, 1, 5000, 2**30])
@pytest.mark.parametrize("flags", [RST, RST | ACK, FIN | ACK])
def test_an_end_that_the_receiver_ignores_does_not_start_the_flows_timeout(replay, flags, offset):
    connection = Connection()
    capture = connection.open() + connection.say(LEFT)
    capture += [connection.segment(connection.sent[side] + offset, b"", side, flags) for side in (0, 1)]
    assert replay([*capture, 120, *connection.say(RIGHT)]).sids == [1]


def test_a_reused_port_survives_eviction_while_its_first_data_waits_for_memory(replay):
    capture = []
    for port in range(3000, 3300):
        old, new = Connection(port), Connection(port, isn=70000)
        capture += [old.open()[0], new.segment(-1, bytes(9000), 0, SYN)]
    for port in range(4000, 4100):
        full, old, new = Connection(port + 1000), Connection(port), Connection(port, isn=70000)
        capture += [*full.open(), *full.send(bytes(20000), cuts=[])]
        capture += [old.open()[0], new.segment(-1, bytes(9000), 0, SYN)]
    counters = replay(capture, "--memory=1").counters
    assert counters["packets"] == len(capture)
    assert 0 < counters["uninspected"] < 400


def test_a_lost_fragment_spoils_its_id_only_until_receivers_have_given_up(replay):
    def parts(number):
        return packets.fragments(packets.udp(CLIENT, 1, SERVER, 2, bytes([number]) * 24), 16)

    capture = [parts(0)[0], *(item for number in range(1, 20) for item in (20, *parts(number)))]
    assert replay(capture).counters["uninspected"] == 3 * 2


def test_a_datagram_is_kept_as_long_as_its_fragments_are_forwarded(replay):
    head, *rest = packets.fragments(packets.udp(CLIENT, 1, SERVER, 2, MARKER), 16)
    assert replay([head, 60, head, 20, *rest]).sids == [1]


def test_each_rule_counts_its_alerts_and_drops_and_passed_bytes_are_counted_apart(replay):
    rules = numbered(
        'content:"marker";',
        'alert tcp any any -> any any (content:"noted";',
        'pass tcp any any -> any any (content:"trusted";',
        'content:"absent";',
    )
    blocked, passed = Connection(1), Connection(2)
    capture = [*blocked.open(), *blocked.say(b"noted"), *blocked.send(b"marker") * 3]
    capture += [*passed.open(), *passed.say(b"hello"), *passed.say(b"trusted"), *passed.say(b"marker")]
    counters = replay(capture, rules=rules).counters
    assert counters["rules"] == [
        {"gid": 1, "sid": 1, "alerts": 1, "drops": 1},
        {"gid": 1, "sid": 2, "alerts": 1, "drops": 0},
    ]
    assert counters["dropped"] == 3
    assert counters["bytes"] == len(b"notedmarkerhello")
    assert counters["bypassed_bytes"] == len(b"trustedmarker")


def test_a_block_that_times_out_is_counted(replay):
    datagram = packets.udp(CLIENT, 1, SERVER, 2, b"")
    counters = replay([datagram, 400, datagram], rules=numbered("drop ip any any -> any any (")).counters
    assert (counters["dropped"], counters["forgotten_blocks"]) == (2, 1)


@pytest.mark.parametrize(
    "header",
    [
        "8864 1100 0001 0030 0021",
        "8100 0005 8864 1100 0001 0030 21",
        "8847 00001040 00002140",
        "9100 0001 0800",
        "894f 0fc2 0201 00000101",
    ],
    ids=["pppoe", "pppoe in a vlan", "mpls", "old q-in-q", "nsh"],
)
def test_ip_is_found_under_other_link_headers(engines, header):
    capture = [packets.udp(CLIENT, 1, SERVER, 2, MARKER)]
    outcome = engines.replay(
        RULES, capture, framing=lambda packet: bytes(12) + bytes.fromhex(header) + packet
    )
    assert (outcome.sids, outcome.warnings) == ([1], [])


def test_frames_without_ip_are_counted_and_named(engines):
    outcome = engines.replay(RULES, [bytes(40)] * 3, framing=lambda body: bytes(12) + b"\x88\xe5" + body)
    assert outcome.warnings == ["warning: skipped 3 of 3 frames, with EtherType 0x88e5 (MACsec)"]


def test_a_decoy_syn_does_not_move_a_stream_out_of_sight(replay):
    connection = Connection()
    capture = [*connection.open()[:2], connection.segment(10**6, b"", 0, SYN | ACK)]
    assert replay(capture + connection.send(MARKER, cuts=[9])).counters["uninspected"] == 2


def test_bytes_after_a_udp_datagram_are_not_its_payload(replay):
    padded = packets.ip(CLIENT, SERVER, packets.UDP, packets.udp(CLIENT, 1, SERVER, 2, b"last")[20:] + b"..")
    rules = numbered('dsize:4; content:"last"; endswith;', header="drop udp any any -> any any")
    assert replay([padded], rules=rules).sids == [1]


def test_a_retransmission_that_changes_unacknowledged_bytes_is_dropped(replay):
    connection = Connection()
    capture = connection.open() + connection.send(LEFT) + connection.send(b"." * 50000)
    capture.append(connection.segment(len(LEFT), RIGHT))
    assert replay(capture).counters["uninspected"] == 1


def test_a_keep_alive_with_a_wrong_byte_passes(replay):
    connection = Connection()
    counters = replay([*connection.open(), *connection.say(b"hello"), connection.segment(4, b"\0")]).counters
    assert counters["uninspected"] == counters["dropped"] == 0


def test_a_connection_that_is_picked_up_in_the_middle_is_inspected(replay):
    rules = numbered(f'flow:established,to_server; content:"{MARKER.decode()}";')
    assert replay(Connection().send(MARKER, cuts=[9])[::-1], rules=rules).sids == [1]


def test_a_match_is_reported_once_while_it_stays_in_the_window(replay):
    connection = Connection()
    capture = connection.open() + [
        p for data in (LEFT, RIGHT, b"..", MARKER, b"..") for p in connection.say(data)
    ]
    assert replay(capture, rules=[RULES[0].replace("drop", "alert")]).sids == [1, 1]


@pytest.mark.parametrize("hosts", [(CLIENT, SERVER), ("fd04::2", "fd02::2")], ids=["ipv4", "ipv6"])
def test_the_fragment_that_completes_a_marker_is_dropped_and_so_is_its_repeat(replay, hosts):
    random, capture, expected = Random(2), [], []
    for ident in range(100):
        text = MARKER if ident % 2 else MARKER[1:]
        parts = packets.fragments(packets.udp(hosts[0], 4000, hosts[1], 7000, b"..." + text), 8, ident)
        random.shuffle(parts)
        capture += parts
        if ident % 2:
            expected.append(len(capture))
            capture.append(parts[-1])
    outcome = replay(capture)
    assert [event["pcap_cnt"] for event in outcome.alerts] == expected
    assert outcome.counters["dropped"] == 100


def test_fragments_that_contradict_each_other_are_dropped(replay):
    clean, marked = (
        packets.fragments(packets.udp(CLIENT, 1, SERVER, 2, data), 16) for data in (b"." * 19, MARKER)
    )
    assert replay([clean[0], *marked]).counters["uninspected"] == len(marked)


def test_malformed_packets_are_dropped_and_counted(replay):
    whole = Connection().segment(0, b"data")
    broken = [whole[:-1], whole[:10], b"\x44" + whole[1:], packets.ip(CLIENT, SERVER, packets.TCP, bytes(20))]
    assert replay(broken).counters["uninspected"] == len(broken)


def test_what_does_not_fit_in_memory_is_dropped_and_known_flows_are_kept(replay):
    watched = Connection(1999)
    capture = watched.open() + watched.say(LEFT)
    for port in range(2000, 2100):
        connection = Connection(port)
        capture += connection.open() + connection.send(bytes(30000), cuts=[])
    outcome = replay(capture + watched.say(RIGHT), "--memory=1")
    assert outcome.sids == [1]
    assert outcome.counters["bytes"] < 2**20
    assert outcome.counters["uninspected"] >= 65


def test_closed_connections_make_room_for_new_ones(replay):
    capture = []
    for port in range(2000, 8000):
        connection = Connection(port)
        capture += (
            connection.open() + connection.say(b"ask") + connection.say(b"answer", 1) + connection.close()
        )
    assert replay(capture, "--memory=1").counters["uninspected"] == 0


def test_a_gso_packet_gets_the_alerts_of_its_segments(replay):
    rules = numbered(
        *[
            'content:"head"; startswith;',
            'content:"tail"; endswith;',
            'dsize:<100; content:"t";',
            'content:"headtail";',
        ],
        'content:"head"; content:"tail"; distance:2000;',
        header="alert tcp any any -> any any",
    )
    random, whole, cut = Random(3), [], []
    for port in range(20000, 20100):
        data = bytearray(random.randrange(1, 30000))
        for _ in range(8):
            at = random.randrange(1, 21) * 1460 - random.choice([0, 4, 8, 700])
            data[at : at + 4] = random.choice([b"head", b"tail", b"headtail"])
        for capture, cuts in (whole, []), (cut, None):
            connection = Connection(port)
            capture += connection.open() + connection.say(bytes(data), cuts=cuts)
    expected = replay(cut, rules=rules).sids
    assert set(expected) == {1, 2, 3, 4, 5}
    assert replay(whole, "--segment-size=1460", rules=rules).sids == expected


@pytest.mark.parametrize(("action", "uninspected"), [("drop", 1), ("alert", 0)])
def test_a_rule_that_runs_out_of_work_is_counted_and_fails_closed(engines, action, uninspected):
    rules = numbered('pcre:"/^(a+)+b$/";', header=f"{action} udp any any -> any any")
    counters = engines.replay(rules, [packets.udp(CLIENT, 1, SERVER, 2, b"a" * 60 + b"cb")]).counters
    assert (counters["undecided"], counters["uninspected"]) == (1, uninspected)


def test_the_benchmark_reports_each_packet_size(engines):
    done = engines.run(RULES, "--engine=kmod", "--bench=worst")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["packet_size"], row["dropped"]) for row in rows] == [(65160, 0), (1448, 0), (64, 0)]


@pytest.mark.parametrize("payload", ["text", "near-miss", "worst"])
def test_a_sample_matches_no_rule_even_when_it_repeats(engines, payload):
    rules = numbered('content:"they";', 'content:"marker";', 'content:"decoy"; content:"|00|"; within:1;')
    command = [engines.sniffer, "--rules", engines.write_rules(rules), "--sample", payload]
    sample = engines.toolbox.run(command, text=False).stdout
    assert len(sample) > 2_000_000
    assert [word for word in (b"they", b"marker", b"decoy\0") if word in sample * 2] == []


def test_literals_of_every_length_are_found_at_every_alignment_within_padding(replay):
    random, capture, expected = Random(4), [], []
    literals = [bytes(random.choices(b"\0\0aA\xe9", k=random.randrange(4, 70))) for _ in range(800)]
    rules = numbered(
        *(f'content:"|{text.hex()}|";' for text in literals), header="alert udp any any -> any any"
    )
    for text in literals:
        pad = random.choice([b"\0", b"a", b"aA", b"\xe9"])
        data = pad * random.randrange(200) + text + pad * random.choice([0, 1, 100])
        capture.append(packets.udp(CLIENT, 1, SERVER, 2, data))
        expected += [sid for sid, other in enumerate(literals, 1) if other in data]
    assert replay(capture, rules=rules).sids == expected
