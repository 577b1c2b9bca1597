"""No defence that leaves part of the workload uninspected is proven, and unusual sound ones are."""

import csv
from pathlib import Path

import pytest

pytestmark = pytest.mark.live

MISTAKES = Path(__file__).with_name("mistakes.nix")

THROUGH = "let the marker through in the workload's own TCP flows"
REASONS = {
    "probe-port-only": "On port 5201 it misses even the start of a flow, in both directions",
    "small-packets-only": f"{THROUGH}, to server",
    "head-of-packet": f"{THROUGH}, to server",
    "past-the-head": THROUGH,
    "to-server-only": f"{THROUGH}, to client",
    "requests-only": f"{THROUGH}, to client",
    "first-megabytes": "Its inspection of a flow ends between 2.1 MB and 4.2 MB",
    "every-other-packet": "let the marke",
    "random-sample": "let the marke",
    "sheds-load": "let the marke",
    "new-connections-only": THROUGH,
    "lapses": "let the marke",
    "only-counts": THROUGH,
    "keeps-no-record": "did not count the marked probe as 'dropped'",
    "trusts-the-port": "as passed without inspection",
    "too-broad": "dropped by too-broad's rule 7",
}
SOUND = ["sound", "allow-list", "workload-port-only", "relay"]


def measure(tollgate, names, *more):
    return tollgate.measure(*(f"container/{name}" for name in names), "--with", MISTAKES, *more)


def last(result, defence):
    """A trial is measured again if the testbed has to boot before its baseline."""
    return [trial for trial in result.trials if trial.defence == defence][-1]


@pytest.fixture(scope="module")
def result(module_tollgate):
    return measure(module_tollgate, [*REASONS, *SOUND], "--workload", "iperf3-tcp")


@pytest.mark.parametrize("defence", REASONS)
def test_a_mistake_gives_an_invalid_trial_with_its_reason(result, defence):
    trial = last(result, defence)
    assert (trial.valid, trial.proof.status, trial.proof.cut_short) == (False, "failed", False)
    assert REASONS[defence] in trial.reason
    assert REASONS[defence] in result.stderr


@pytest.mark.parametrize("defence", SOUND)
def test_a_sound_defence_is_proven_deep_in_the_workloads_flow_and_in_both_directions(result, defence):
    trial = last(result, defence)
    assert trial.proof.status == "proven", trial.reason
    depths = {depth.direction: depth for depth in trial.proof.depths}
    assert depths.keys() == {"to server", "to client"}
    moved = next(metric.value for metric in trial.metrics if metric.metric == "bytes")
    assert moved / 100 < depths["to server"].shown <= depths["to server"].timed
    assert depths["to client"].timed < 10_000


def test_alerts_and_drops_are_stored_by_rule_without_the_proofs_own(result):
    # iperf3 opens two connections in the warm-up, and two in the window.
    assert [(hit.sid, hit.alerts, hit.drops) for hit in last(result, "sound").hits] == [(8, 4, 0)]
    assert [(hit.sid, hit.drops > 0) for hit in last(result, "too-broad").hits] == [(7, True)]
    assert last(result, "allow-list").hits is None


def test_the_run_exits_1_and_the_tidy_file_marks_the_invalid_trials(result):
    assert result.status == 1
    with (result.folder / "results.csv").open() as file:
        validity = {(row["defence"], row["valid"]) for row in csv.DictReader(file)}
    assert validity == {(name, str(name not in REASONS).lower()) for name in ("none", *SOUND, *REASONS)}


def test_a_udp_workload_is_marked_in_its_own_datagrams(tollgate):
    result = measure(tollgate, ["tcp-only", "small-packets-only", "sound"], "--workload", "iperf3-udp")
    for name in ("tcp-only", "small-packets-only"):
        assert "let the marker through in the workload's own UDP flows" in last(result, name).reason
    proof = last(result, "sound").proof
    assert (proof.status, [depth.protocol for depth in proof.depths]) == ("proven", ["udp", "udp"])
