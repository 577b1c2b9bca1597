"""The proof can fail, and says why."""

import csv
from pathlib import Path

import pytest

pytestmark = pytest.mark.live

REASONS = {
    "only-alerts": "let the marked probe through before the load, in both directions",
    "exits-midway": "exits-midway exited with status 124",
    "drops-everything": "stopped the clean probe before the load",
    "one-direction": "let the marked probe through before the load, from server to client",
    "first-mebibyte": "let the marked probe through past 1 MiB in its flow",
    "skips-the-workload": "bytes that the workload moved",
    "keeps-no-record": "did not count the marked probe as 'dropped'",
    "only-counts": "let the marked probe through before the load",
    "never-starts": "exited with status 3.\n    no licence file",
}


@pytest.fixture(scope="module")
def result(module_tollgate):
    configs = [f"container/{name}" for name in (*REASONS, "sound")]
    broken = Path(__file__).with_name("broken.nix")
    return module_tollgate.measure(*configs, "--workload", "iperf3-tcp", "--with", broken)


@pytest.mark.parametrize("defence", REASONS)
def test_a_broken_defence_gives_an_invalid_trial_with_its_reason(result, defence):
    trial = result.trial(defence=defence)
    assert (trial.valid, trial.proof.status, trial.proof.cut_short) == (False, "failed", False)
    assert REASONS[defence] in trial.reason
    assert REASONS[defence] in result.stderr


def test_the_run_exits_1_and_the_sound_trials_stay_valid(result):
    assert result.status == 1
    assert {trial.defence for trial in result.trials if trial.valid} == {"none", "sound"}


def test_the_tidy_file_marks_the_invalid_trials(result):
    with (result.folder / "results.csv").open() as file:
        validity = {(row["defence"], row["valid"]) for row in csv.DictReader(file)}
    assert validity == {("none", "true"), ("sound", "true"), *((name, "false") for name in REASONS)}
