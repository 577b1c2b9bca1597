"""How the runner goes on after a failure, against fake agents."""

import pytest
from proof.fake import World


def test_a_defence_that_does_not_start_gives_each_of_its_cells_an_invalid_trial(run):
    run(World(starts=False), workloads=["plain", "other-port"])
    reasons = [trial.reason for trial in run.trials if trial.kind == "defence"]
    assert reasons == ["ips did not start: ips exited with status 3."] * 2
    assert all(trial.valid for trial in run.trials if trial.kind == "baseline")


def test_after_an_invalid_trial_the_defence_starts_afresh(run):
    run(world := World(seen_share=0), workloads=["plain", "other-port"])
    assert (world.started, world.booted) == (2, 1)


@pytest.mark.parametrize(("second", "starts"), [("same-port", 2), ("other-port", 1)])
def test_a_defence_starts_afresh_before_a_marked_port_is_used_again(run, second, starts):
    run(world := World(), workloads=["plain", second])
    assert all(trial.valid for trial in run.trials)
    assert world.started == starts


@pytest.mark.parametrize("fault", [{"role_dies": 1}, {"leaks": 1}])
def test_after_a_lost_role_or_a_leak_every_valid_trial_has_a_baseline_from_its_own_boot(run, fault):
    run(world := World(**fault), workloads=["plain", "same-port"])
    assert world.booted == 2
    valid = {(trial.cell, trial.boot) for trial in run.trials if trial.valid}
    last = run.trials[-1]
    assert last.kind == "defence" and {(last.cell, last.boot), (last.baseline, last.boot)} <= valid
    reasons = [trial.reason for trial in run.trials if not trial.valid]
    assert reasons == (["the client role has ended."] if "role_dies" in fault else [])
    assert len(run.warnings) == ("leaks" in fault)


def test_a_server_that_the_proof_broke_costs_no_later_trial(run):
    run(World(fragile=True), trials=2)
    assert [trial.valid for trial in run.trials] == [True] * 4
