"""The built-in defences and the examples that run on the host's kernel, in one run."""

import struct

import pytest

from support.command import CHECKOUT, value
from tollgate.host import features
from tollgate.measuring import capture

pytestmark = pytest.mark.live

PLAIN = ["shaper", "pass-nfqueue", "pass-nfqueue-segmented", "suricata-afpacket", "suricata-ids"]
PLAIN += ["nftables+sniffer", "own-yaml", "grep", "filter"]
EBPF = ["pass-tc", "pass-xdp", "no-tftp"]
FILES = [
    "examples/first.nix",
    "examples/filter/filter.nix",
    "examples/ebpf/no-tftp.nix",
    "checks/defences/own-yaml.nix",
]
RATE = 200e6


@pytest.fixture(scope="module")
def result(module_tollgate):
    names = PLAIN + EBPF * features.on_host("ebpf")
    return module_tollgate.measure(
        *(f"container/{name}" for name in names),
        *(word for file in FILES for word in ("--with", CHECKOUT / file)),
        *("--workload", "iperf3-tcp", "--set", f"shaper.rate={RATE}", "--set", "rules.count=10", "--capture"),
    )


@pytest.mark.parametrize("name", PLAIN + EBPF)
def test_it_is_proven_and_leaves_nothing_behind(result, name):
    if name in EBPF and not features.on_host("ebpf"):
        pytest.skip("the host gives no real root for eBPF")
    trial = result.trial(defence=name)
    assert trial.proof.status == "proven", trial.reason
    assert f"warning: {name}" not in result.stderr


def test_a_wire_and_offloads_off_each_get_their_control(result):
    for name, wire in (("suricata-afpacket", True), ("suricata-ids", False)):
        trial = result.trial(defence=name)
        control = result.trial(cell=trial.control)
        assert control.valid
        assert control.link == trial.link
        assert (control.link.wire, control.link.offloads) == (wire, False)


def test_the_shaper_holds_the_workload_to_its_rate(result):
    assert value(result.trial(defence="shaper"), "throughput") < RATE


def test_the_passive_sensor_reports_the_share_that_it_missed(result):
    trial = result.trial(defence="suricata-ids")
    seen, missed = (value(trial, f"defence_{name}_whole_trial", "security") for name in ("packets", "missed"))
    assert value(trial, "defence_missed_share", "security") == missed / (seen + missed)


def test_each_defence_of_a_chain_stops_its_own_probes(result):
    names = {check.name for check in result.trial(defence="nftables+sniffer").proof.checks}
    assert {f"{name}: side probes during the load" for name in ("nftables", "sniffer")} <= names


def frames(file):
    data, offset, found = file.read_bytes(), 24, []
    while offset < len(data):
        (size,) = struct.unpack_from("I", data, offset + 8)
        found.append(data[offset + 16 : (offset := offset + 16 + size)])
    return found


def test_a_capture_shows_each_marked_probe_on_its_senders_side_alone(result):
    folder = result.folder / result.trial(defence="grep").raw
    for side, sender in (("client", bytes([10, 1, 0, 2])), ("server", bytes([10, 2, 0, 2]))):
        captured = frames(folder / f"{side}-side.pcap")
        assert len(captured) <= capture.PACKETS
        assert {frame[26:30] for frame in captured if b"TOLLGATE-MARKER" in frame} == {sender}


def test_nftables_is_proven_as_a_list_and_as_a_set_with_and_without_conntrack(tollgate):
    sweeps = ("--set", "nftables.layout=linear,set", "--set", "nftables.conntrack=false,true")
    result = tollgate.measure("container/nftables", "--workload", "netperf-rr", *sweeps)
    assert [trial.proof.status for trial in result.trials] == ["proven"] * 5, result.stderr
    assert "warning:" not in result.stderr


def test_the_examples_of_a_workload_and_of_two_rulesets_run(tollgate):
    files = (
        "--with",
        CHECKOUT / "examples/rulesets/rulesets.nix",
        "--with",
        CHECKOUT / "examples/workload.nix",
    )
    assert "container/new-rules" in tollgate("run", "--suite", "rulesets", *files, "--dry-run").stdout
    result = tollgate.measure(
        "container/old-rules", "container/new-rules", "--workload", "redis-incr", *files
    )
    assert result.status == 0, result.stderr
    assert {trial.defence: trial.rules.loaded for trial in result.trials if trial.rules} == {
        "old-rules": 2,
        "new-rules": 4,
    }
    assert len({trial.boot for trial in result.trials}) == 1


def test_a_change_of_source_rebuilds_that_defence_alone(tollgate):
    (folder := tollgate.cwd / 'it\'s "mine"').mkdir()
    (folder / "mine.nix").write_text(
        '{ defences.mine.build = { sources = [ ./source ]; script = "cp source $out"; }; }'
    )
    for version in ("first", "second"):
        (folder / "source").write_text(text := f"{version} {tollgate.cwd}")
        result = tollgate(
            "shell",
            "container/mine",
            "security",
            "--with",
            folder / "mine.nix",
            "--",
            "cat",
            "/opt/tollgate/mine/source",
        )
        assert result.stdout == text
    assert [line for line in result.stderr.splitlines() if line.startswith("kit:")] == ["kit: building mine"]
