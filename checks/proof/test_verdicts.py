"""Which status a trial gets, against fake agents."""

import pytest
from proof.fake import MOVED, PORT, SIDE_PORT, World


def shallow(port, sender, depth):
    return depth < 20_000


def test_a_sound_defence_is_proven_with_its_depths(run):
    trial = run(World())
    assert (trial.valid, trial.proof.status, trial.hits) == (True, "proven", [])
    assert [(depth.direction, depth.shown) for depth in trial.proof.depths] == [
        ("to server", MOVED // 4),
        ("to client", MOVED // 4),
    ]
    assert "to server after 250.0 kB" in trial.proof.summary


@pytest.mark.parametrize(
    ("world", "reason"),
    [
        (World(inspects=shallow), "Its inspection of a flow ends between 16.4 kB and 32.8 kB."),
        (World(inspects=lambda port, *_: port == SIDE_PORT), "misses even the start of a flow"),
        (World(inspects=lambda port, sender, _: port != PORT or sender == "client"), "flows, to client"),
        (World(forwards_anyway=True), "let the marker through"),
        (World(counts_drops=False), "did not count the marked probe"),
        (World(counts_drops=False, refuses_side_port=True), "did not count the marker as 'dropped'"),
        (World(seen_share=0.5), "ips saw 500,000 of the 1,000,000 bytes"),
        (World(bypassed_share=0.01), "ips itself counted 10.0 kB as passed"),
        (World(dies_in="client"), "ips exited with status 139"),
    ],
)
def test_a_gap_makes_the_trial_invalid_and_is_named(run, world, reason):
    trial = run(world)
    assert (trial.valid, trial.proof.status, trial.proof.cut_short) == (False, "failed", False)
    assert reason in trial.reason


@pytest.mark.parametrize(("passed", "valid"), [(5, True), (500, False)])
def test_a_queue_that_fails_open_is_found_though_it_stops_every_marker(run, passed, valid):
    trial = run(World(unjudged=passed), "queued", ["secret"])
    assert trial.valid == valid
    assert valid or "500 packets crossed the node without a verdict of queued" in trial.reason


@pytest.mark.parametrize(
    "world", [World(refuses_side_port=True), World(inspects=lambda port, *_: port == PORT)]
)
def test_a_defence_need_not_serve_or_inspect_the_side_probes_port(run, world):
    assert run(world).proof.status == "proven"


def test_allow_bypass_keeps_a_partial_defence_and_marks_it(run):
    trial = run(World(inspects=shallow), allow_bypass=True)
    assert (trial.valid, trial.proof.status) == (True, "bypassed")
    assert "let the marker through" in trial.proof.summary


def test_allow_bypass_does_not_keep_a_defence_that_stops_nothing(run):
    assert not run(World(inspects=lambda *_: False), allow_bypass=True).valid


def test_an_encrypted_workload_needs_only_the_start_of_its_flows_inspected(run):
    trial = run(World(inspects=shallow, bypassed_share=0.9), workloads=["secret"])
    assert trial.proof.status == "proven"
    assert "The workload's cipher text was not inspected." in trial.proof.summary


def test_encryption_does_not_excuse_a_port_that_is_never_inspected(run):
    assert not run(World(inspects=lambda port, *_: port == SIDE_PORT), workloads=["secret"]).valid


def test_a_direction_out_of_reach_is_named(run):
    proof = run(World(opaque=True)).proof
    assert (proof.status, [depth.direction for depth in proof.depths]) == ("proven", ["to server"])
    assert "Nothing was shown to client, since the sandbox's sockets cannot be reached." in proof.summary


@pytest.mark.parametrize(("refuses", "status"), [(False, "probed"), (True, "unproven")])
def test_without_a_flow_to_mark_nothing_is_proven(run, refuses, status):
    trial = run(World(catchable=False, refuses_side_port=refuses))
    assert (trial.valid, trial.proof.status) == (True, status)


@pytest.mark.parametrize(("defence", "status"), [("self-test", "probed"), ("counted-self-test", "proven")])
def test_a_proof_beside_the_workloads_path_needs_a_count_of_its_bytes(run, defence, status):
    assert run(World(), defence).proof.status == status


@pytest.mark.parametrize(
    ("world", "reason"),
    [
        (World(), None),
        (World(statuses=(404, None)), None),
        (World(statuses=(404, 404)), "let the marked request to port 7000 through before the load"),
        (World(statuses=(403, 403)), "a clean request to port 7000 got 403"),
        (World(statuses=(502, 403)), "a clean request to port 7000 got 502"),
        (World(counts_drops=False), "did not count the marked request"),
    ],
)
def test_an_http_defence_refuses_the_marked_request_and_serves_the_clean_one(run, world, reason):
    trial = run(world, "waf")
    assert trial.proof.status == ("failed" if reason else "proven")
    assert reason is None or reason in trial.reason


@pytest.mark.parametrize("step", ["load", "client"])
def test_a_rule_that_drops_the_workload_is_named_even_while_the_server_loads(run, step):
    trial = run(World(drops_in=step), seed=3)  # the defence goes first, so the server loads under it
    assert trial.reason == "the workload's own traffic was dropped by ips's rule 9 \"too broad\"."
    assert [(hit.sid, hit.alerts, hit.drops) for hit in trial.hits] == [(9, 0, 1)]


def test_a_blockable_workload_keeps_its_drops_as_a_result(run):
    trial = run(World(drops_in="client"), workloads=["replayed"])
    assert (trial.proof.status, [hit.drops for hit in trial.hits]) == ("proven", [2])


def test_a_rule_that_drops_without_an_alert_makes_the_trial_invalid(run):
    assert (
        "dropped 3 of the workload's packets by a rule that raises no alert"
        in run(World(silent_drops=3)).reason
    )


@pytest.mark.parametrize(("skipped", "valid"), [(PORT + 1, True), (PORT, False)])
def test_of_a_mixed_workload_only_the_encrypted_port_may_be_skipped(run, skipped, valid):
    trial = run(World(inspects=lambda port, _, depth: port != skipped or depth < 20_000), workloads=["mixed"])
    assert trial.valid == valid
    assert not valid or f"own flows on port {PORT} was stopped" in trial.proof.summary


def test_a_sensor_has_to_alert_on_each_port(run):
    assert run(World(forwards_anyway=True), "sensor", ["two-ports"]).proof.status == "proven"
    blind = World(forwards_anyway=True, inspects=lambda port, *_: port != PORT)
    assert "raised no alert for the marker" in run(blind, "sensor", ["two-ports"]).reason


def test_alerts_on_the_workload_do_not_count_as_the_markers(run):
    trial = run(
        World(forwards_anyway=True, noisy=True, inspects=lambda port, *_: port == SIDE_PORT), "sensor"
    )
    assert trial.proof.status == "probed"
