"""The arithmetic, on samples whose answers are known."""

import pytest

from tollgate.measuring.host_time import KernelThreads
from tollgate.measuring.metrics import Window
from tollgate.measuring.usage import Recording, Usage
from tollgate_analysis.records import Metric

IDLE = dict.fromkeys(("cpu_user", "cpu_system", "cpu_softirq", "cpu_steal", "cpu_iowait"), 0)


def usage(scope, rates, cpus=2, seconds=4, missing=None, everyone=None, kernel=None):
    """Counters that start at 1000 and rise steadily."""
    samples = [
        {"time": 50 + second, "memory_resident": (1, 10, 30, 20, 1)[second]}
        | {name: 1000 + rate * second for name, rate in rates.items()}
        for second in range(seconds + 1)
    ]
    missing = missing or ({"energy_package": "no RAPL here"} if scope == "host" else {})
    return Usage("role", scope, Recording(samples, cpus, missing), everyone=everyone, kernel=kernel)


def values(usage, **work):
    return {metric.metric: metric.missing_reason or metric.value for metric in usage.metrics(work)}


def host(user, own, **more):
    rates = IDLE | {"cpu_user": user, "cpu_idle": 2 - user, "cpu_own": own, "cpu_own_user": own}
    return usage("host", rates | more)


def test_totals_cover_the_window_and_levels_its_inside():
    found = values(
        usage("processes", {"cpu_user": 0.5, "cpu_system": 0.25, "rx_bytes": 100}), gb=2, request=600
    )
    wanted = {"cpu_total": 3, "cpu_utilisation": 0.375, "cpu_per_gb": 1.5, "cpu_per_request": 0.005}
    wanted |= {"rx_bytes": 400, "memory_resident": 20, "memory_peak": 30}
    assert {name: found[name] for name in wanted} == wanted


def test_a_series_adds_up_to_its_total():
    series = {each.metric: each for each in usage("processes", {"cpu_user": 0.5, "cpu_system": 0}).series()}
    assert (series["cpu_total"].times, series["cpu_total"].values) == ([1, 2, 3, 4], [0.5] * 4)


def test_work_in_interrupts_counts_though_no_tick_saw_it():
    assert values(usage("machine", IDLE | {"cpu_idle": 0.75}, cpus=1))["cpu_total"] == 1


def test_what_is_unknown_has_its_reason():
    found = values(usage("processes", {"cpu_user": 1, "instructions": 9}, missing={"cycles": "no PMU"}), gb=1)
    assert (found["cycles"], found["ipc"]) == ("no PMU", "no PMU")
    assert "share one kernel" in found["cpu_softirq"]
    assert "see the testbed" in found["energy_per_gb"]
    assert "cpu_per_request" not in found
    assert values(host(1, 1), gb=1)["energy_per_gb"] == "no RAPL here"


def test_derived_figures():
    rates = {"cycles": 2e9, "instructions": 3e9, "energy_package": 40, "energy_core": 30, "energy_dram": 5}
    found = values(host(1, 1, **rates), gb=9)
    assert (found["ipc"], found["power_package"], found["energy_per_gb"]) == (1.5, 40, 20)


def test_other_processes_are_not_charged_to_the_workload():
    found = values(host(user=1.5, own=0.5), gb=1)
    assert (found["cpu_total"], found["cpu_foreign"], found["cpu_per_gb"]) == (6, 4, 2)


def test_kernel_threads_are_charged_to_the_workload():
    rates = IDLE | {"cpu_system": 1.5, "cpu_idle": 0.5, "cpu_own": 0.5, "cpu_own_user": 0}
    assert values(usage("host", rates, everyone=0.75), gb=1)["cpu_per_gb"] == 5


@pytest.mark.parametrize(
    ("other_user", "other_system", "kernel", "outside", "disturbed"),
    [
        (0, 2, KernelThreads(elsewhere=8.25, anywhere=0), 8.25, False),  # WireGuard's workers
        (0, 0.5, KernelThreads(elsewhere=0, anywhere=3), 2, False),  # vhost, for a third on the roles' cores
        (30, 10, KernelThreads(elsewhere=0.25, anywhere=0), 0.25, False),  # a busy neighbour's system calls
        (30, 10, KernelThreads(elsewhere=0, anywhere=2), 2, True),  # these threads may be the neighbour's
        (0, 2, None, 8, False),  # hidden threads on a quiet host
        (30, 10, None, None, False),
    ],
)
def test_kernel_work_outside_the_pinned_cores_counts(other_user, other_system, kernel, outside, disturbed):
    rates = IDLE | {"cpu_user": 1, "cpu_idle": 1, "cpu_own": 1, "cpu_own_user": 1}
    rates |= {"other_user": other_user, "other_system": other_system, "other_softirq": 0}
    measured = usage("host", rates, kernel=kernel)
    found = {metric.metric: metric.value for metric in measured.metrics({"gb": 1})}
    total = 4 + (outside or 0)
    assert (found["cpu_outside"], found["cpu_total"], found["cpu_per_gb"]) == (outside, total, total)
    assert sum(measured.steps["cpu_total"]) == total
    assert (found["cpu_utilisation"], measured.disturbed) == (0.5, disturbed)


@pytest.mark.parametrize(
    ("security", "whole", "apart", "saturated"),
    [
        (0.95, 1.2, False, "security"),
        (0.6, 1.9, False, "host"),
        (0.95, 1.9, True, "security"),
        (0.5, 1, False, None),
    ],
)
def test_the_saturated_role_is_named(security, whole, apart, saturated):
    roles = {"client": 0.3, "security": security}
    usages = {role: usage("processes", {"cpu_user": busy}, cpus=1) for role, busy in roles.items()}
    window = Window(apart, {}, usages | {"testbed": host(whole, whole)})
    assert (window.saturated(), window.notes()) == (saturated, [])


@pytest.mark.parametrize(("guest_cpus", "saturated"), [(1, "host"), (2, None)])
def test_roles_can_fill_their_guest_on_a_host_with_room(guest_cpus, saturated):
    roles = {"client": 0.6, "security": 0, "server": 0.35}
    usages = {role: usage("processes", {"cpu_user": busy}, cpus=1) for role, busy in roles.items()}
    window = Window(False, {}, usages | {"testbed": host(1, 1)}, guest_cpus=guest_cpus)
    assert window.saturated() == saturated


def test_costs_are_per_decimal_gigabyte():
    window = Window(False, {}, {"client": usage("processes", {"cpu_user": 1})})
    metrics = window.metrics([Metric(role="client", metric="bytes", value=8e9, unit="B")])
    assert [metric.value for metric in metrics if metric.metric == "cpu_per_gb"] == [0.5]
