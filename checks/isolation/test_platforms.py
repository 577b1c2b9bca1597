"""Sandboxes and users' platforms run, prove that they are in force, and are compared with their baseline."""

import pytest
from isolation.extensions import WITH, passed

from support.command import value

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def sandboxes(module_tollgate):
    result = module_tollgate.measure("gvisor/none", "crun/none", "--workload", "redis,startup", *WITH)
    assert result.status == 0, result.stderr
    return result


def test_gvisor_shows_its_own_kernel_and_is_paired_with_the_container(sandboxes):
    trial = sandboxes.trial(platform="gvisor", workload="redis")
    assert "Starting gVisor" in passed(trial)["platform: dmesg prints 'Starting gVisor'"]
    assert "platform: the server's kernel is not the host's" in passed(trial)
    assert trial.baseline == sandboxes.trial(platform="container", workload="redis").cell
    assert "ratio to b1 none" in sandboxes.stdout


def test_gvisors_counters_are_empty_with_the_reason_and_the_others_are_measured(sandboxes):
    trial = sandboxes.trial(platform="gvisor", workload="redis")
    plain = sandboxes.trial(platform="container", workload="redis")
    server = [metric for metric in trial.metrics if metric.role == "server"]
    assert {metric.metric for metric in server} == {m.metric for m in plain.metrics if m.role == "server"}
    assert all(metric.value is None and "sandbox" in metric.missing_reason for metric in server)
    assert value(trial, "cpu_total", "testbed") > 0


def test_a_second_runtime_says_that_it_runs_the_server(sandboxes):
    trial = sandboxes.trial(platform="crun", workload="redis")
    assert "platform: its runtime reports the server as running" in passed(trial)
    assert "crun" in sandboxes.run.kit.versions


def test_startup_counts_the_sandboxs_own_memory(sandboxes):
    plain, sandboxed = (
        sandboxes.trial(platform=name, workload="startup") for name in ("container", "gvisor")
    )
    assert 1 << 20 < value(plain, "idle_memory") < value(sandboxed, "idle_memory") < 1 << 30
    assert value(plain, "time") > 0


@pytest.fixture(scope="module")
def impostors(module_tollgate):
    configs = ("not-gvisor/none", "not-kata/none")
    return module_tollgate.measure(*configs, "--workload", "idler", "--trials", 2, *WITH)


@pytest.mark.parametrize(
    ("platform", "reason"),
    [("not-gvisor", "the server's kernel is not the host's"), ("not-kata", "virtiofs")],
)
def test_a_platform_that_is_not_in_force_gives_invalid_trials(impostors, platform, reason):
    trial = impostors.trial(platform=platform, trial=1)
    assert (impostors.status, trial.valid, trial.proof.status) == (1, False, "failed")
    assert "the platform is not in force" in trial.reason
    assert reason in trial.reason


def test_a_platform_and_its_baseline_take_turns_on_one_boot_each(impostors):
    assert [trial.trial for trial in impostors.trials] == [1, 1, 1, 2, 2, 2]
    assert len({trial.boot for trial in impostors.trials if trial.platform == "container"}) == 1


def test_a_guest_runs_the_kernel_command_line_and_qemu_of_its_platform(tollgate):
    result = tollgate.measure("other-kernel/none", "--workload", "idler", *WITH)
    assert result.status == 0, result.stderr
    versions, (trial,) = result.run.kit.versions, result.trials
    assert not versions["linux (other-kernel)"].startswith("6.12.")
    assert f"platform: the server runs Linux {versions['linux (other-kernel)']}" in passed(trial)
    assert "platform: its kernel was started with mitigations=off" in passed(trial)
    assert "from-the-wrapper" in passed(trial).values()
