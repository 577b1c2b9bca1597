"""The counters of real containers, against loads that are known."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.command import value

pytestmark = pytest.mark.live

KNOWN = ("--with", Path(__file__).with_name("known.nix"))


@pytest.fixture(scope="module")
def result(module_tollgate):
    return module_tollgate.measure("b1", *KNOWN, "--workload", "burns,naps,hoards", "--trials", 2)


def test_cpu_time_is_the_role_s_and_leaves_out_the_warm_up(result):
    trial = result.trial(workload="burns", trial=2)
    assert value(trial, "cpu_total", "server") == pytest.approx(0.6, abs=0.08)
    assert value(trial, "cpu_total", "security") == 0
    assert value(trial, "cpu_total", "testbed") >= 0.5


def test_context_switches_are_the_role_s(result):
    trial = result.trial(workload="naps", trial=2)
    if not Path("/proc/self/sched").exists():
        pytest.skip("the kernel has no /proc/PID/sched")
    # On cores of its own, the switch back from idle counts too.
    assert 1000 <= value(trial, "context_switches", "server") < 3000
    assert value(trial, "context_switches", "security") < 1000


def test_a_paused_server_s_memory_is_left_out(result):
    assert value(result.trial(workload="hoards", trial=2), "memory_resident", "server") > 200e6
    assert value(result.trial(workload="naps", trial=2), "memory_peak", "server") < 50e6


def test_every_value_is_known_or_has_a_reason(result):
    metrics = [metric for trial in result.trials for metric in trial.metrics]
    assert {metric.role for metric in metrics} == {"client", "security", "server", "testbed"}
    assert all((metric.value is None) == bool(metric.missing_reason) for metric in metrics)
    assert all(set(trial.placement.cpus["server"]) <= os.sched_getaffinity(0) for trial in result.trials)
    assert result.run.host.noise.keys() == {"governor", "turbo", "smt", "load", "steal"}


def test_a_sweep_of_cpus_reaches_a_container(tollgate):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("the host has one CPU")
    result = tollgate.measure("b1", *KNOWN, "--workload", "returns", "--set", "server.cpus=1,2")
    assert {trial.params["server.cpus"]: value(trial, "cpus") for trial in result.trials} == {1: 1, 2: 2}


def test_the_roles_keep_to_the_cpus_that_the_run_may_use(tollgate):
    last = max(os.sched_getaffinity(0))
    result = tollgate.measure(
        "b1", *KNOWN, "--workload", "returns", preexec_fn=lambda: os.sched_setaffinity(0, [last])
    )
    trial = result.trial()
    assert (value(trial, "cpus"), trial.placement.cpus["server"]) == (1, [last])


def test_a_flame_graph_shows_the_defence_and_adds_no_trial(tollgate):
    result = tollgate.measure("b3", "--workload", "iperf3-tcp", "--flamegraph")
    assert (result.status, len(result.trials)) == (0, 2), result.stderr
    folder = result.folder / "raw/b3/iperf3-tcp"
    roots = {line.split(";")[0] for line in (folder / "flamegraph.folded").read_text().splitlines()}
    assert {"tollgate-sniffe", "[softirq of all roles]"} <= roots
    assert "iperf3" not in roots
    assert "nfqnl_recv_verdict" in "".join(ElementTree.parse(folder / "flamegraph.svg").getroot().itertext())
