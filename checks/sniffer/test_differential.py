"""The same captures through the sniffer and through Suricata in IPS mode."""

import os
from random import Random

import pytest
from sniffer.engines import BUFFERS, KEYWORDS, agreed, as_drops, numbered
from sniffer.exchanges import needs_exchange
from sniffer.packets import ACK, CLIENT, RST, SERVER, Connection
from sniffer.traffic import Traffic

from sniffer import packets


def enforced(engines, rules, *options):
    return [rule["text"] for rule in engines.check(rules, *options) if rule["enforced"]]


def cases(rules, seed, misses=6):
    traffic = Traffic(rules, Random(seed), misses)
    return [packet for rule in rules for case in traffic.cases(rule) for packet in case]


@pytest.mark.parametrize("action", ["alert", "drop"])
@pytest.mark.parametrize("source", [KEYWORDS, BUFFERS], ids=["transport", "application"])
def test_every_keyword_hits_and_misses_as_in_suricata(engines, source, action):
    rules = as_drops(source) if action == "drop" else source
    assert agreed(engines, rules, cases(rules, seed=1), same_packets=source is KEYWORDS) == set(
        range(1, len(rules) + 1)
    )


@pytest.mark.parametrize("action", ["alert", "drop"])
def test_real_rules_hit_and_miss_as_in_suricata(engines, real_rules, action):
    rules = [rule for rule in enforced(engines, real_rules) if not needs_exchange(rule)]
    rules = as_drops(rules) if action == "drop" else rules
    audible = [rule for rule in rules if "noalert" not in rule]
    assert len(agreed(engines, rules, cases(rules, seed=2))) >= 0.9 * len(audible)


def test_nearly_all_real_rules_are_enforced_and_those_with_buffers_match_as_in_suricata(engines, real_rules):
    """Takes a seeded sample. TOLLGATE_REAL_SAMPLE asks for another size."""
    rules = enforced(engines, real_rules)
    assert len(rules) >= 0.99 * len(real_rules)
    rules = [rule for rule in rules if needs_exchange(rule) and "noalert" not in rule]
    rules = Random(7).sample(rules, min(int(os.environ.get("TOLLGATE_REAL_SAMPLE", 600)), len(rules)))
    assert len(agreed(engines, rules, cases(rules, seed=7, misses=2))) >= 0.8 * len(rules)


def test_the_kernel_modules_engine_agrees_with_the_sniffers_on_real_rules(engines, real_rules):
    rules = enforced(engines, real_rules, "--engine=kmod")
    sample = Random(3).sample(rules, 1000)
    capture = cases(sample, seed=3)
    in_kernel = engines.replay(rules, capture, "--engine=kmod")
    assert len(set(in_kernel.sids)) > 0.8 * len(sample)
    assert in_kernel == engines.replay(rules, capture)


def test_header_fields_match_as_in_suricata(engines):
    rules = numbered(
        *["ttl:<10;", "ttl:60-70;", "ttl:>=200;", "tos:32;", "tos:!0;", "id:77;", "sameip;"],
        *["ipopts:rr;", "ipopts:ts;", "fragbits:D;", "fragbits:M+;", "fragbits:!D;", "fragoffset:2;"],
        *["flags:SF;", "flags:S,CE;", "flags:*RF;", "flags:!A;", "flags:0;", "flags:+PA;"],
        *["seq:1000;", "ack:5001;", "window:512;", "window:!512;", "dsize:0;", "dsize:!3;", "ip_proto:>6;"],
        *["itype:>10;", "icode:1<>5;", "icmp_id:9;", "icmp_seq:4;"],
        header="alert ip any any -> any any",
    )
    random, capture = Random(4), []
    for n in range(600):
        src = f"10.4.{n // 250}.{n % 250 + 1}"
        dst = random.choice([SERVER, SERVER, SERVER, src])
        fields = {
            "ttl": random.choice([9, 10, 60, 61, 199, 200]),
            "tos": random.choice([0, 32, 33]),
            "ident": random.choice([76, 77]),
            "fragment": random.choice([0, 0x4000]),
            "options": random.choice([b"", b"\x07\x07\x04\0\0\0\0\0", b"\x44\x08\x05\0\0\0\0\0"]),
        }
        data = bytes(random.choice([0, 3, 4]))
        flags = random.choice([0, 2, 3, 0xC2, 0x18, 0x19, 4, 0x30])
        numbers = random.choice([1000, 1001]), random.choice([5001, 0])
        echo = random.choice([9, 10]), random.choice([4, 5])
        capture += [
            packets.tcp(
                src, 1024 + n, dst, 80, *numbers, flags, data, window=random.choice([512, 513]), **fields
            ),
            packets.udp(src, 1024 + n, dst, 7000, data, **fields),
            packets.icmp(src, dst, random.choice([0, 8, 17]), random.randrange(6), data, echo=echo, **fields),
        ]
    capture += packets.fragments(packets.icmp(CLIENT, SERVER, 8, 0, bytes(40)), 16)
    assert agreed(engines, rules, capture) == set(range(1, len(rules) + 1))


def test_handshakes_resets_and_sliding_windows_match_as_in_suricata(engines):
    rules = numbered(
        "alert tcp any any -> any 1 (flow:established;",
        "alert tcp any any -> any 1 (flow:not_established; flags:A;",
        'content:"two-halves";',
        'content:"@"; depth:1; content:"later";',
        header="alert tcp any any -> any any",
    )
    split, whole, slid = Connection(2001), Connection(2002), Connection(2003)
    capture = Connection(2000, 1).open()
    capture += [*split.open(), *split.say(b"two-"), split.segment(4, b"halves", 0, RST | ACK)]
    capture += [*whole.open(), whole.segment(0, b"two-halves", 0, RST | ACK)]
    # The last segment slides the window's start onto the "@".
    capture += [*slid.open(), *slid.say(b"." * 40 + b"@" + b"later".center(2519)), *slid.say(b"." * 40)]
    assert agreed(engines, rules, capture) == {2, 3, 4}


def test_tunnels_are_decoded_as_in_suricata(engines):
    rules = numbered('content:"two-halves";', 'alert udp any any -> any 7 (content:"whole"; startswith;')
    capture = []
    for port, kind in enumerate(packets.TUNNELS, 2000):
        for hosts in (CLIENT, SERVER), ("fd04::2", "fd02::2"):
            connection = Connection(port, 80, *hosts)
            inner = [packets.udp(hosts[0], port, hosts[1], 7, b"whole"), *connection.open()]
            inner += connection.send(b"two-halves", cuts=[4])
            capture += [packets.tunnelled(kind, packet) for packet in inner]
    ours = engines.replay(rules, capture)
    assert ours.matches == engines.suricata(rules, capture).matches
    assert ours.sids == [2, 1] * 2 * len(packets.TUNNELS)


def test_pass_rules_and_thresholds_act_as_in_suricata(engines):
    rules = numbered(
        'pass tcp any any -> any any (content:"trusted";',
        'pass udp any any -> any any (content:"trusted";',
        'drop ip any any -> any any (content:"marker";',
        "pass ip 10.1.0.9 any -> any any (",
        'content:"limit"; threshold:type limit, track by_src, count 2, seconds 10;',
        'content:"every"; threshold:type threshold, track by_rule, count 3, seconds 10;',
        'content:"both"; threshold:type both, track by_flow, count 3, seconds 10;',
        'content:"after"; detection_filter:track by_dst, count 3, seconds 10;',
        'alert udp any any -> any any (content:"flip"; flowbits:toggle,bit; noalert;',
        'alert udp any any -> any any (content:"clear"; flowbits:unset,bit; noalert;',
        'content:"test"; flowbits:isset,bit;',
        header="drop udp any any -> any any",
    )
    random, capture = Random(5), []
    words = [
        b"trusted",
        b"marker",
        b"trusted marker",
        b"limit",
        b"every",
        b"both",
        b"after",
        b"flip",
        b"clear",
        b"test",
    ]
    for port in range(40000, 40040):
        client = random.choice([CLIENT, CLIENT, "10.1.0.3", "10.1.0.9"])
        connection = Connection(port, client=client)
        capture += connection.open() + [p for word in random.sample(words, 4) for p in connection.say(word)]
        capture += [packets.udp(client, port, SERVER, 7000, word) for word in random.choices(words, k=30)]
        capture.append(random.choice([0, 3, 11]))
    assert agreed(engines, rules, capture) == {3, 5, 6, 7, 8, 11}
    assert engines.replay(rules, capture).sids == engines.suricata(rules, capture).sids


@pytest.mark.parametrize("hosts", [(CLIENT, SERVER), ("fd04::2", "fd02::2")], ids=["ipv4", "ipv6"])
def test_random_segmentations_match_as_in_suricata(engines, hosts):
    rules = numbered(
        'content:"a-harmless-marker";',
        'content:"left"; content:"right"; distance:5; within:30;',
        'content:"key="; pcre:"/^[0-9]{12}!/R";',
        header="alert tcp any any -> any any",
    )
    random, capture = Random(6), []
    pieces = [b"a-harmless-marker", b"a-harmless-marke", b"left" + b"." * 20 + b"right", b"key=123456789012!"]
    for port in range(40000, 40300):
        data = b"." * random.randrange(3000) + random.choice(pieces)
        cuts = {*random.sample(range(max(1, len(data) - 40), len(data)), 4), *range(1400, len(data), 1400)}
        connection = Connection(port, 5201, *hosts, isn=random.choice([1000, 2**32 - len(data)]))
        opening, side = connection.open(), random.randrange(2)
        segments = connection.send(data + b"....", side, sorted(cuts))
        segments.append(connection.segment(len(data) - 9, data[-9:-2], side))
        if port % 3 == 0:
            random.shuffle(segments)
        if port % 5 == 0:
            segments = [
                part for n, s in enumerate(segments) for part in packets.fragments(s, 24, port + n)[::-1]
            ]
        capture += [*opening, *segments, connection.acknowledgement(1 - side)]
    assert agreed(engines, rules, capture) == {1, 2, 3}
