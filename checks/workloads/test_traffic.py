"""Replay, the mix and RFC 9411's tests, through the real command and real defences."""

import json

import pytest
from sniffer.packets import Connection, udp, write_pcap

from support.command import value

pytestmark = pytest.mark.live

CLIENT, SERVER = "192.0.2.7", "198.51.100.9"
RULES = """\
drop tcp any any -> any 8080 (msg:"<b>request</b>"; content:"/forbidden"; sid:1;)
drop udp any any -> any 514 (msg:"log line"; content:"secret"; sid:2;)
alert tcp any 8080 -> any any (msg:"reply"; content:"welcome"; sid:3;)
alert ip [192.0.2.0/24,198.51.100.0/24] any <> any any (msg:"the capture's addresses"; sid:4;)
alert tcp 10.1.0.4 any -> any any (msg:"third address"; content:"GET"; sid:5;)
alert tcp 10.1.0.5 any -> any any (msg:"fourth address"; content:"GET"; sid:6;)
"""


@pytest.fixture(scope="module")
def replayed(module_tollgate):
    packets = [udp(CLIENT, 5000, SERVER, 514, b"a secret")]
    for port, path in enumerate([b"/index", b"/forbidden", b"/about"], 2000):
        flow = Connection(port, 8080, CLIENT, SERVER)
        packets += [*flow.open(), *flow.say(b"GET " + path), *flow.say(b"welcome" + bytes(30_000), 1)]
    write_pcap(module_tollgate.cwd / "my traffic.pcap", packets)
    (module_tollgate.cwd / "my.rules").write_text(RULES)
    settings = (
        "replay.pcap=my traffic.pcap",
        "replay.rate=200",
        "replay.timeout=800ms",
        "client.addresses=3",
    )
    options = (word for setting in settings for word in ("--set", setting))
    return module_tollgate.measure("b2", "b3", "--workload", "replay", "--rules", "my.rules", *options)


def blocked(result, config):
    lines = (result.folder / result.trial(config=config).raw / "blocked.jsonl").read_text().splitlines()
    return {each["conversation"].split()[0]: (each["sids"], each["exact"]) for each in map(json.loads, lines)}


def test_a_blocked_conversation_is_a_result(replayed):
    assert [(trial.reason, trial.proof.status) for trial in replayed.trials] == [(None, "proven")] * 3
    assert {trial.config: value(trial, "blocked") for trial in replayed.trials} == {"b1": 0, "b2": 2, "b3": 2}


def test_each_blocked_conversation_has_its_rule(replayed):
    assert blocked(replayed, "b2") == {f"{CLIENT}:5000": ([2], True), f"{CLIENT}:2001": ([1], True)}
    assert blocked(replayed, "b3") == {f"{CLIENT}:5000": ([1, 2], False), f"{CLIENT}:2001": ([1, 2], False)}
    note = f'blocked by rule 1 "<b>request</b>": TCP {CLIENT}:2001 to {SERVER}:8080'
    assert note in " ".join(replayed.stdout.split())
    assert "<b>request" not in (replayed.folder / "report.html").read_text()


def test_the_links_carry_the_clients_addresses_and_none_of_the_capture(replayed):
    assert {hit.sid for hit in replayed.trial(config="b2").hits} == {1, 2, 3, 5}


def test_the_results_hold_the_capture(replayed):
    original = (replayed.folder.parent / "my traffic.pcap").read_bytes()
    assert (replayed.folder / "inputs/my traffic.pcap").read_bytes() == original


def test_an_unusable_capture_is_refused_before_anything_boots(tollgate):
    (tollgate.cwd / "notes.pcap").write_text("These are my notes, and no packets.")
    with (tollgate.cwd / "huge.pcap").open("wb") as file:
        file.truncate(4_001_000_000)
    for file, cause in (("notes.pcap", "not a pcap or pcapng capture"), ("huge.pcap", "may have 4,000 MB")):
        result = tollgate.measure("b1", "--workload", "replay", "--set", f"replay.pcap={file}")
        assert (result.status, cause in result.stderr, result.folder.exists()) == (2, True, False)


def test_the_generated_workloads_are_proven(tollgate):
    names = ["mix", "http-connections", "http-throughput", "http-latency", "http-capacity"]
    settings = ("http-throughput.mixed=true", "http-connections.tls=true", "http-capacity.target=300")
    options = (word for setting in settings for word in ("--set", setting))
    result = tollgate.measure("b3", "--workload", ",".join(names), *options)
    assert [(trial.reason, trial.proof.status) for trial in result.trials] == [(None, "proven")] * 10
    trials = {name: result.trial(config="b3", workload=name) for name in names}
    assert [name for name, trial in trials.items() if trial.encrypted] == ["http-connections"]
    assert value(trials["http-capacity"], "concurrent") == 300
    assert value(trials["mix"], "failed_share") == 0
    moved = trials["http-throughput"]
    assert value(moved, "bytes") == pytest.approx(value(moved, "rx_bytes"), rel=0.15)
