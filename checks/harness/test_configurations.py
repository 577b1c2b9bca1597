"""B1 to B8, for real."""

import pytest

from analysis import published
from support.command import value

pytestmark = pytest.mark.live

CONFIGURATIONS = {
    "b1": ("container", "none"),
    "b2": ("container", "suricata"),
    "b3": ("container", "sniffer"),
    "b4": ("container-in-vm", "kmod"),
    "b5": ("vm", "none"),
    "b6": ("vm", "suricata"),
    "b7": ("vm", "sniffer"),
    "b8": ("vm", "kmod"),
}


@pytest.fixture(scope="module")
def result(module_tollgate):
    return module_tollgate.measure("all", "--workload", "iperf3-tcp", "--duration", 2)


@pytest.mark.parametrize("config", CONFIGURATIONS)
def test_it_gives_a_valid_trial_with_the_whole_proof(result, config):
    trial = result.trial(config=config)
    assert (trial.valid, trial.reason, trial.proof.status) == (True, None, "proven")
    assert (trial.platform, trial.defence) == CONFIGURATIONS[config]
    assert value(trial, "throughput") > 1e6
    names = {check.name.partition(": ")[2] for check in trial.proof.checks if check.passed}
    assert "side probes during the load" in names
    directions = [depth.direction for depth in trial.proof.depths]
    assert directions == (["to server", "to client"] if trial.kind == "defence" else [])
    assert {"the workload's bytes are seen", "the roles have no packet hook without a defence"} <= names
    assert (result.folder / trial.raw / "client.out").read_text().startswith("{")


def test_every_defence_has_a_baseline_from_its_own_boot(result):
    defended = [trial for trial in result.trials if trial.kind == "defence"]
    assert len(defended) == 6
    for trial in defended:
        baseline = result.trial(cell=trial.baseline)
        assert (baseline.defence, baseline.platform, baseline.boot) == ("none", trial.platform, trial.boot)


def test_every_defence_gets_the_same_thousand_rules(result):
    (counts,) = {trial.rules for trial in result.trials if trial.kind == "defence"}
    assert (counts.loaded, counts.skipped, counts.applicable) == (1000, 0, 450)


def test_the_folder_says_how_it_was_measured(result):
    assert result.status == 0
    assert result.run.kit.versions["suricata"].startswith("1:8.")
    assert result.run.parameters["rules.count"] == [1000]
    assert (result.folder / "inputs/generated-1000-1.rules").read_text().count("\n") == 1000
    assert (result.folder / "report.html").stat().st_size
    assert {trial.accelerator for trial in result.trials} == {None, result.run.accelerator}
    assert ("emulated" in result.stdout) == (result.run.accelerator == "tcg")


def test_a_run_records_what_the_tests_of_the_claims_assume(result):
    for trial in result.trials:
        stored = {(metric.role, metric.metric): metric.value for metric in trial.metrics}
        for role, name in published.COUNTERS:
            assert (role, name) in stored
            # A container's migrations are unknown if one of its threads happened to end.
            if name not in (*published.HARDWARE, "migrations", "context_switches") or trial.platform == "vm":
                expected = published.recorded(trial.platform, role, name)
                assert name in published.HARDWARE or (stored[role, name] is not None) == expected, (
                    trial.cell,
                    name,
                )
