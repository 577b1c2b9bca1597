"""The player by itself, on loopback, with iptables in place of a defence."""

import re
from collections import Counter

import pytest
from sniffer.packets import Connection, udp, write_pcap

CLIENT, SERVER = "192.0.2.7", "198.51.100.9"
DROP = "iptables -A INPUT -m string --algo bm --string FORBIDDEN -j DROP"


def dialogue(port, *messages, service=80):
    flow = Connection(port, service, CLIENT, SERVER)
    return [*flow.open(), *(each for n, text in enumerate(messages) for each in flow.send(text, n % 2))]


def test_each_copy_gets_the_reply_of_its_own_conversation_at_the_set_rate(tools):
    packets = [each for n in range(5) for each in dialogue(2000 + n, b"same request", bytes([n]) * 10**n)]
    packets += dialogue(2100, b"u" * 3_000_000, service=21)
    packets += [udp(CLIENT, 5000, SERVER, 80, b"d" * 1400)] * 30
    packets += [udp(CLIENT, 5001, SERVER, 53, b"q"), udp(SERVER, 53, CLIENT, 5001, b"a")]
    _, _, found = tools.read(write_pcap(tools.folder / "capture", packets))
    (played,) = tools.play("--seconds 1 --rate 7.99 --timeout 10")
    assert (played["conversations"], played["failed_share"], played["played_share"]) == (8, 0, 1)
    assert sum(map(int, re.findall(r"^histogram \S+ (\d+)$", played.text, re.M))) == 8
    assert played["bytes"] == sum(len(payload) for each in found for _, payload in each.steps)


def test_a_blocked_conversation_is_named_and_then_takes_no_connection(tools):
    packets = [
        *dialogue(2000, b"fine", b"fine"),
        *dialogue(2001, b"fine", b"FORBIDDEN reply"),
        *dialogue(2002, b"fine", b"fine", b"FORBIDDEN last word"),
        udp(CLIENT, 2003, SERVER, 514, b"FORBIDDEN and never answered"),
        *dialogue(2004, b"fine", b"fine", service=81),
    ]
    tools.read(write_pcap(tools.folder / "capture", packets))
    refuse = "iptables -A INPUT -p tcp --dport 81 -j REJECT --reject-with tcp-reset"
    for played in (
        runs := tools.play(*["--seconds 1 --connections 4 --blockable"] * 2, setup=f"{DROP}; {refuse}")
    ):
        blocked = re.findall(rf"^blocked: (\w+) \S+ \d+ \((.*)\) {CLIENT}:(\d+)", played.text, re.M)
        assert [(protocol, port) for protocol, _, port in blocked] == [
            ("tcp", "2001"),
            ("tcp", "2002"),
            ("udp", "2003"),
            ("tcp", "2004"),
        ]
        assert (played["blocked"], blocked[-1][1], "failed:" in played.text) == (4, "reset", False)
    share = runs[1]["failed_share"]
    assert share / (1 - share) * runs[1]["conversations"] == pytest.approx(4, abs=0.1)


def test_more_conversations_than_ports_are_told_apart(tools):
    packets = []
    for number in range(33_000):
        client, text = f"192.0.{number % 200}.1", str(number).encode()
        packets += [
            udp(client, 2000 + number, SERVER, 53, text),
            udp(SERVER, 53, client, 2000 + number, text),
        ]
    tools.read(write_pcap(tools.folder / "capture", packets))
    (played,) = tools.play("--seconds 0.5 --timeout 10")
    assert (played["failed_share"], played["conversations"] > 64) == (0, True)


def test_one_failure_in_a_hundred_thousand_fails_a_strict_run(tools):
    tools.generate("synthetic.objects", "http", 1000)
    reset = "iptables -A INPUT -s 127.0.1.3 -p tcp --syn -j REJECT --reject-with tcp-reset"
    (played,) = tools.play("--seconds 0.5 --tolerance 0.00001", setup=reset)
    assert re.search(r"^failed: (\d+) of \d+ connections failed \(\1 by a reset\)", played.text, re.M)


def test_the_capacity_is_the_number_of_connections_that_a_firewall_admits(tools):
    tools.generate("synthetic.objects", "https", 100, 100)
    limit = "iptables -A INPUT -p tcp --syn ! -s 127.0.1.2/31 -j REJECT --reject-with tcp-reset"
    held, beyond = (
        tools.play(f"--seconds 0 --connections 1 --timeout 10 --hold {count}", setup=limit)[0]
        for count in (15, 100)
    )
    # The first pass of 20 connections comes from 127.0.1.3, and the next from an address that is refused.
    assert (held["concurrent"], held["generator_limited"], held["transactions"]) == (15, 1, 30)
    assert (beyond["concurrent"], beyond["generator_limited"]) == (20, 0)


def test_a_share_of_the_load_follows_the_run_before(tools):
    tools.generate("synthetic.objects", "http", 1000)
    first, second = tools.play("--seconds 1 --rate 0 --connections 1", "--seconds 1 --load 0.05 --timeout 10")
    assert second["conversations"] == pytest.approx(0.05 * first["conversation_rate"], rel=0.2, abs=2)
    assert second["ttfb_min"] <= second["ttfb_p50"] <= second["ttfb_p99"] <= second["ttfb_max"]


def test_the_mix_has_its_shares_and_varies(tools):
    found = tools.generate("synthetic.mix", 1, 2, 5)
    assert Counter(each.port for each in found[:80]) == {443: 10, 80: 20, 53: 50}
    assert len({each.name for each in found}) > 1990
    requests = [each.stream(0).split(b"\r\n")[0] for each in found if each.port == 80]
    assert (len(set(requests)), {line.split()[0] for line in requests}) == (500, {b"GET", b"POST"})
    (played,) = tools.play("--seconds 0.5 --connections 4 --timeout 10")
    assert (played["failed_share"], played["conversations"] > 8) == (0, True)
