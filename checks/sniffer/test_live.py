"""The sniffer, the eBPF program and Suricata inline, between network namespaces."""

import json
import os
from random import Random

import pytest
from sniffer.engines import HERE, KEYWORDS, VARIABLE_OPTIONS, as_drops, numbered
from sniffer.exchanges import needs_exchange
from sniffer.packets import CLIENT, SERVER, SYN, Connection
from sniffer.shapes import MARKER, RULES, covers, scrambled, surrounded
from sniffer.traffic import Traffic

from sniffer import packets

OURS = pytest.mark.parametrize("defence", ["sniffer", "ebpf"])
CLEAN, MARKED = MARKER.decode()[:-1] + "8", MARKER.decode()


@pytest.fixture
def wire(engines, ebpf_loader):
    def run(defence, rules, scenario, *options, **job):
        stats, image = engines.folder / "stats", engines.folder / "image"
        job = {"scenario": scenario, "ready": "ready", "stats": stats, "target": "NFQUEUE", **job}
        if defence == "suricata":
            command = [*engines.suricata_command(rules), "-q", "0", "--runmode=workers"]
            job |= {"ready": "Engine started", "stats": None}
        elif defence == "ebpf":
            if os.geteuid():
                pytest.skip("loading eBPF programs needs root")
            assert engines.run(rules, *VARIABLE_OPTIONS, "--engine=ebpf", "--emit", image).returncode == 0
            command = [
                ebpf_loader,
                "--image",
                image,
                "--interface=to1",
                "--interface=to2",
                "--stats-socket",
                stats,
            ]
            job["target"] = None
        else:
            command = [engines.sniffer, "--rules", engines.write_rules(rules), *VARIABLE_OPTIONS, *options]
            command += ["--queue=0", "--stats-socket", stats]
        path = engines.folder / "job.json"
        path.write_text(json.dumps({**job, "command": command}, default=str))
        report = json.loads(engines.toolbox.output(["python3", HERE / "wire.py", path], timeout=90))
        assert not stats.exists()
        return report["result"], report["counters"]

    return run


@pytest.fixture
def inject(wire):
    fence = packets.udp(CLIENT, 9, SERVER, 9, b"").hex()
    return lambda defence, rules, capture: wire(
        defence, rules, "replay", packets=[packet.hex() for packet in capture], fence=fence, link="mtu 65000"
    )


@pytest.mark.parametrize("source", ["keywords", "real"])
@OURS
def test_the_same_packets_pass_as_under_suricata(engines, inject, request, defence, source):
    rules = as_drops(KEYWORDS if source == "keywords" else request.getfixturevalue("real_rules"))
    rules = [rule["text"] for rule in engines.check(rules, "--engine", defence) if rule["enforced"]]
    rules = [rule for rule in rules if not needs_exchange(rule)]
    random = Random(1)
    traffic = Traffic(rules, random)
    sample = random.sample(rules, min(len(rules), 80))
    capture = [packet for rule in sample for case in traffic.cases(rule) for packet in case]
    passed, counters = inject(defence, rules, capture)
    assert passed == inject("suricata", rules, capture)[0]
    assert counters["dropped"] >= len(sample)
    assert counters["uninspected"] == 0


@OURS
def test_no_shape_of_a_marker_gets_through_and_near_misses_do(inject, defence):
    random, capture, expected = Random(2), [], []
    for port in range(20000, 20400):
        text = random.choice([MARKER, MARKER.swapcase(), CLEAN.encode()])
        data = surrounded(random, text)
        hosts = random.choice([(CLIENT, SERVER), ("fd04::2", "fd02::2")])
        opening, segments, ranges = scrambled(random, port, data, hosts, pieces=6)
        capture += opening + segments
        marked = data.index(text), data.index(text) + len(text)
        expected += [True] * len(opening)
        expected += [text.endswith(b"8") or not covers(ranges[: n + 1], *marked) for n in range(len(ranges))]
    passed, counters = inject(defence, RULES, capture)
    assert passed == expected
    assert counters["dropped"] == expected.count(False)


@OURS
def test_contradicting_overlaps_stray_syns_and_fragments_do_not_carry_a_marker(inject, defence):
    overlapped, interrupted = Connection(40001), Connection(40002)
    attempts = [
        [*overlapped.open(), overlapped.segment(4, b"....." + MARKER[9:]), overlapped.segment(0, MARKER[:9])],
        [
            *interrupted.open(),
            *interrupted.say(MARKER[:9]),
            interrupted.segment(99, b"", 0, SYN),
            *interrupted.send(MARKER[9:]),
        ],
        packets.fragments(packets.udp(CLIENT, 1, SERVER, 7000, MARKER), 16),
    ]
    passed, _ = inject(defence, RULES, [packet for attempt in attempts for packet in attempt])
    assert [passed[sum(map(len, attempts[: n + 1])) - 1] for n in range(3)] == [False] * 3


@pytest.mark.parametrize("link", ["", "gso_max_size 185000 gso_ipv4_max_size 185000"], ids=["gso", "big-tcp"])
@OURS
def test_bulk_transfers_arrive_whole_and_stop_before_a_late_marker(wire, defence, link):
    size = 6_000_000
    kinds = [{}, {"back": True, "six": True}]
    transfers = [
        {"before": size, "text": text, "after": 99999, **kind} for text in (CLEAN, MARKED) for kind in kinds
    ]
    arrived, counters = wire(defence, RULES, "transfer", transfers=transfers, link=link)
    assert arrived[:2] == [size + len(CLEAN) + 99999] * 2
    assert all(size - 2_000_000 < count < size + len(MARKED) for count in arrived[2:])
    assert counters["bytes"] >= sum(arrived)
    assert counters["rules"] == [{"gid": 1, "sid": 1, "alerts": 2, "drops": 2}]
    assert counters["alerts"] == 2


def test_ebpf_keeps_enforcing_when_its_loader_is_killed(wire):
    transfers = [{"before": 0, "text": text, "after": 0} for text in (CLEAN, MARKED)]
    killed, restarted, stopped = wire("ebpf", RULES, "crash", transfers=transfers)[0]
    assert killed == restarted == [len(CLEAN), 0]
    assert stopped == [len(CLEAN), len(MARKED)]


@pytest.mark.parametrize(("others", "stays"), [(b"clean", True), (MARKER, False)], ids=["flows", "blocks"])
def test_ebpf_loses_a_block_only_to_newer_blocks_and_counts_that(wire, others, stays):
    first = Connection(999)
    capture = first.send(MARKER) + first.send(b"more")
    capture += [Connection(1024 + n % 60000, 80 + n // 60000).segment(0, others) for n in range(66000)]
    fence = packets.udp(CLIENT, 9, SERVER, 9, b"").hex()
    passed, counters = wire("ebpf", RULES, "churn", packets=[packet.hex() for packet in capture], fence=fence)
    # A displaced block may still hold in the table of flows, since the kernel's LRU is only approximate.
    assert passed == [False, False] or (passed == [False, True] and not stays)
    assert counters["forgotten_blocks"] == (0 if stays else 66001 - 65536)


def test_polling_changes_no_verdict(wire):
    transfers = [{"before": 100_000, "text": text, "after": 0} for text in (CLEAN, MARKED)]
    arrived, _ = wire("sniffer", RULES, "transfer", "--poll=50", transfers=transfers)
    assert arrived[0] == 100_000 + len(CLEAN) > arrived[1]


def test_a_marker_in_the_tail_that_nfqueue_does_not_copy_is_dropped(wire):
    transfers = [{"before": 0, "text": text.rjust(65495, "."), "after": 0} for text in (CLEAN, MARKED)]
    arrived, _ = wire("sniffer", RULES, "transfer", transfers=transfers, link="mtu 65535")
    assert arrived[0] == 65495
    assert arrived[1] < 65495


def test_each_datagram_of_a_udp_gso_packet_is_judged_alone(wire):
    rules = numbered('content:"stop"; startswith;', 'content:"joined";', header="drop udp any any -> any any")
    sent = ["one..joi", "ned.....", "stop....", ".stop..."]
    assert wire("sniffer", rules, "datagrams", datagrams=sent)[0] == [sent[0], sent[1], sent[3]]


def test_queues_share_their_flows(wire):
    transfers = [{"before": 3_000_000, "text": text, "after": 0} for text in (CLEAN, MARKED)]
    target = "NFQUEUE --queue-balance 0:1 --queue-cpu-fanout"
    arrived, _ = wire("sniffer", RULES, "transfer", "--queues=2", transfers=transfers, target=target)
    assert arrived[0] == 3_000_000 + len(CLEAN) > arrived[1]


def test_packets_lost_to_overload_are_counted(wire):
    _, counters = wire("sniffer", RULES, "flood", count=20000)
    assert counters["packets"] == 20001
    assert counters["uninspected"] > 3000
    assert counters["bytes"] == 5 * (counters["packets"] - counters["uninspected"])
