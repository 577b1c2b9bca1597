"""HTTP, DNS and TLS: what rules see of odd messages, beside Suricata, and what happens at the limits."""

import gzip
from itertools import permutations
from random import Random

import pytest
from sniffer.engines import agreed, numbered
from sniffer.messages import (
    client_hello,
    dns,
    http,
    records,
    request,
    response,
    vector,
)
from sniffer.oddities import DNS, HTTP, LAX_HTTP, PAGE, TLS, WORD, answered, asked, coded
from sniffer.packets import CLIENT, SERVER, Connection, udp
from sniffer.shapes import MARKER, RULES


def spoken(script, port=40000, service=80, cuts=lambda data: None):
    connection = Connection(port, service)
    opening = connection.open()
    return opening + [packet for side, data in script for packet in connection.say(data, side, cuts(data))]


@pytest.mark.parametrize("action", ["alert", "drop"])
@pytest.mark.parametrize(
    ("protocol", "cases"), [("http", HTTP), ("dns", DNS), ("tls", TLS)], ids=["http", "dns", "tls"]
)
def test_odd_messages_give_rules_what_they_give_in_suricata(engines, protocol, cases, action):
    """Each case has a rule and a client port of its own, and is sent whole and in seeded segments."""
    random, rules, capture = Random(1), [], []

    def cuts(data):
        return sorted({*random.sample(range(1, len(data)), 3), *range(1400, len(data), 1400)})

    for number, (keywords, script) in enumerate(cases):
        first = 2000 + 10 * number
        rules.append(f"{action} {protocol} any {first}:{first + 9} <> any any ({keywords}")
        service = {"http": 80, "dns": 53, "tls": 443}[protocol]
        if protocol == "dns":
            ends = (CLIENT, first + 9), (SERVER, service)
            capture += [udp(*ends[side], *ends[1 - side], data) for side, data in script]
            script = [(side, vector(2, data)) for side, data in script]
        capture += spoken(script, first, service)
        for port in range(first + 1, first + 5):
            capture += spoken(script, port, service, cuts)
    assert agreed(engines, numbered(*rules), capture, same_packets=False) == set(range(1, len(cases) + 1))


def test_what_a_lax_client_would_read_is_matched_as_in_suricata(engines):
    rules = numbered(*(f"alert http any any -> any {2000 + n} ({case[0]}" for n, case in enumerate(LAX_HTTP)))
    capture = [packet for n, (_, script) in enumerate(LAX_HTTP) for packet in spoken(script, 2000 + n)]
    cut_short = Connection(3000, 80)
    capture += [
        *cut_short.open(),
        *cut_short.say(request()),
        *cut_short.say(b"HTTP/1.1 200 OK\nServer: cut\n", 1),
    ]
    rules.append('alert http any any -> any any (http.server; content:"cut"; sid:99;)')
    assert agreed(engines, rules, capture + cut_short.close()) == {*range(1, len(LAX_HTTP) + 1), 99}


def test_xbits_and_flowints_act_as_in_suricata(engines):
    rules = numbered(
        'content:"mark"; xbits:set,seen,track ip_src,expire 10; noalert;',
        'content:"pair"; xbits:toggle,both,track ip_pair,expire 10; noalert;',
        'content:"wipe"; xbits:unset,seen,track ip_dst; noalert;',
        'content:"ask"; xbits:isset,seen,track ip_dst;',
        'content:"ask"; xbits:isnotset,both,track ip_pair;',
        'content:"more"; flowint:count,+,2; noalert;',
        'content:"zero"; flowint:count,=,0; noalert;',
        'content:"ask"; flowint:count,>,3;',
        'content:"ask"; flowint:count,notset;',
        header="alert udp any any -> any any",
    )
    random, capture = Random(2), []
    pairs = list(permutations([CLIENT, SERVER, "10.1.0.3"], 2))
    for _ in range(600):
        word = random.choice([b"mark", b"pair", b"wipe", b"ask", b"ask", b"more", b"zero"])
        src, dst = random.choice(pairs)
        capture.append(udp(src, 7000, dst, 7000, word))
        if random.randrange(4) == 0:
            # Suricata forgets an expired bit only when a rule tests it.
            capture += [3, *(udp(src, 7000, dst, 7000, b"ask") for src, dst in pairs)]
    ours = engines.replay(rules, capture)
    assert set(ours.sids) == {4, 5, 8, 9}
    assert ours.by_packet == engines.suricata(rules, capture).by_packet


def test_a_rules_buffers_belong_to_one_message(engines):
    rules = numbered(
        'drop http any any -> any any (http.uri; content:"/one"; http.user_agent; content:"two";'
    )
    apart = request(b"/one", [b"User-Agent: one"]) + request(b"/two", [b"User-Agent: two"])
    together = request(b"/one", [b"User-Agent: two"])
    assert engines.replay(rules, spoken([(0, apart)])).sids == []
    assert (
        engines.replay([rules[0].replace("drop", "alert")], spoken([(0, apart + together * 3)])).sids
        == [1] * 3
    )


def test_the_segment_that_completes_a_match_is_dropped_in_any_order(engines):
    rules = numbered('drop http any any -> any any (http.request_body; content:"the-last-word";')
    random, capture, expected = Random(3), [], []
    data = request(body=b"." * 3000 + b"the-last-word")
    for port in range(2000, 2100):
        connection = Connection(port)
        capture += connection.open()
        segments = connection.send(data, cuts=sorted({*random.sample(range(1, len(data)), 6), 1400, 2800}))
        capture += random.sample(segments, len(segments))
        expected.append(len(capture))
    outcome = engines.replay(rules, capture)
    assert [event["pcap_cnt"] for event in outcome.alerts] == expected
    assert outcome.counters["dropped"] == len(expected)


def test_a_pass_rule_with_a_buffer_comes_before_a_drop_rule_without(engines):
    rules = [*RULES, 'pass http any any -> any any (http.uri; content:"/trusted"; sid:2;)']
    script = [(0, request(b"/trusted", body=MARKER)), (0, request(body=MARKER))]
    counters = engines.replay(rules, spoken(script)).counters
    assert (counters["dropped"], counters["bypassed_bytes"]) == (0, sum(len(data) for _, data in script))


def test_protocols_are_found_on_any_port(engines):
    rules = numbered(
        'alert http any any -> any any (http.uri; content:"/found";',
        'alert tls any any -> any any (tls.sni; content:"found";',
        'alert dns any any -> any any (dns.query; content:"found";',
    )
    capture = spoken([(0, b"\r\n" + request(b"/found"))], 2001, 53, lambda data: [1, 4])
    capture += spoken([(0, records(client_hello(b"found")))], 2002, 80, lambda data: [2])
    capture += spoken([(0, vector(2, dns([b"found"])))], 2003, 443, lambda data: [1, 16])
    assert engines.replay(rules, [*capture, udp(CLIENT, 2004, SERVER, 80, dns([b"found"]))]).sids == [
        1,
        2,
        3,
        3,
    ]


IN_BUFFERS = numbered(
    'drop http any any -> any any (file.data; content:"absent"; content:"<p>";',
    'drop dns any any -> any any (dns.query; content:"absent";',
    'drop tls any any -> any any (tls.sni; content:"absent";',
)
UNPARSED = {
    "HTTP/2": [(0, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")],
    "websocket": answered(http(b"HTTP/1.1 101 Go", [b"Upgrade: websocket"])),
    "endless head": asked(headers=[b"Long: " + b"." * 70000]),
    "unknown coding": coded(b"zstd", b"...."),
    "broken gzip": coded(b"gzip", gzip.compress(PAGE) + b"more"),
    "not TLS after all": [(0, records(client_hello()) + b"plain text")],
    "not DNS after all": [(0, vector(2, dns([b"a.test"])) + b"\0\1.")],
}


@pytest.mark.parametrize("case", UNPARSED)
def test_what_cannot_be_parsed_is_counted_and_still_meets_the_payload_rules(engines, case):
    rules = [*IN_BUFFERS, RULES[0].replace("sid:1", "sid:9")]
    script = UNPARSED[case]
    assert engines.replay(rules, spoken(script)).counters["unparsed"] == 1
    assert engines.replay(rules, spoken([*script, (script[-1][0], MARKER)])).sids == [9]


def test_a_compression_bomb_is_read_up_to_the_body_limit_within_little_memory(engines):
    rules = numbered(
        *(f'alert http any any -> any any (file.data; content:"{word}";' for word in ("in", "out"))
    )
    body = bytes(102400 - 2) + b"inout" + bytes(50_000_000)
    outcome = engines.replay(
        rules, spoken(coded(b"gzip, gzip", gzip.compress(gzip.compress(body)))), "--memory=1"
    )
    assert (outcome.sids, outcome.counters["uninspected"]) == ([1], 0)


def test_a_body_that_does_not_fit_in_memory_is_dropped_and_none_gets_through_unread(engines):
    rules = numbered(f'drop http any any -> any any (file.data; content:"{WORD.decode()}";')
    page = response(gzip.compress(bytes(90000) + WORD, 0), [b"Content-Encoding: gzip"])
    connections, capture = [Connection(port, 80) for port in range(2000, 2020)], []
    for connection in connections:
        capture += connection.open() + connection.say(request())
        for at in range(0, 80000, 10000):
            capture += connection.say(page[at : at + 10000], 1, [])
    counted = engines.replay(rules, capture, "--memory=1").counters
    capture += [connection.send(page[80000:], 1, [])[0] for connection in connections]
    later = engines.replay(rules, capture, "--memory=1").counters
    assert counted["uninspected"] > 0
    assert later["dropped"] + later["uninspected"] - counted["uninspected"] == len(connections)


@pytest.mark.parametrize(("action", "refused"), [("alert", False), ("drop", True)])
def test_a_body_in_small_pieces_costs_bounded_work_and_only_drop_rules_refuse_it(engines, action, refused):
    rules = numbered(*[f'{action} http any any -> any any (http.request_body; pcre:"/^!|end$/A";'] * 50)
    rules.append('alert http any any -> any any (http.request_body; content:"end"; endswith; sid:99;)')
    script = [(0, request(body=bytes(100_000) + b"end"))]
    outcome = engines.replay(rules, spoken(script, cuts=lambda data: range(200, len(data), 200)))
    assert (outcome.sids, outcome.counters["undecided"]) == (([], 1) if refused else ([99], 0))
    assert bool(outcome.counters["uninspected"]) == refused
