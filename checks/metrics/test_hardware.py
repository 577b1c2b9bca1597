"""RAPL, perf events and CPU switches, on files and readings in the kernel's documented formats."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tollgate.errors import TollgateError, UsageError
from tollgate.host import facts, tuning
from tollgate.measuring import host_time
from tollgate_agent import counters, energy, hardware, perf

RANGE = 262_143_328_850
SWITCHES = {
    "online": "0-1",
    "cpu0/cpufreq/scaling_governor": "powersave",
    "cpu1/cpufreq/scaling_governor": "schedutil",
    "intel_pstate/no_turbo": 0,
    "smt/active": 1,
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def rapl_of(root, vendor, zones):
    write(root, {"cpuinfo": f"processor\t: 0\nvendor_id\t: {vendor}"})
    for zone, name in zones.items():
        write(root / zone, {"name": name, "max_energy_range_uj": RANGE, "energy_uj": RANGE - 5})
    return energy.Rapl(root, root / "cpuinfo")


def test_rapl_sums_the_sockets_and_survives_each_wrap(tmp_path):
    zones = {"intel-rapl:0": "package-0", "intel-rapl:1": "package-1", "intel-rapl:0:0": "core"}
    zones |= {"intel-rapl:2": "psys", "intel-rapl-mmio:0": "package-0"}
    rapl = rapl_of(tmp_path, "GenuineIntel", zones)
    for step in range(1, 5):
        write(tmp_path, {f"{zone}/energy_uj": (RANGE - 5 + step * 10**11) % RANGE for zone in zones})
        joules = rapl.sample()
    assert joules == pytest.approx({"energy_package": 800_000, "energy_core": 400_000})
    assert rapl.missing == {"energy_dram": "the host's RAPL lacks this domain"}


@pytest.mark.parametrize(
    ("vendor", "joules"),
    [
        ("GenuineIntel", {"energy_package": 4, "energy_core": 4}),
        ("AuthenticAMD", {"energy_package": 2}),
    ],
)
def test_amd_s_core_domain_is_left_out_and_its_packages_count_once(tmp_path, vendor, joules):
    zones = {f"intel-rapl:{number}": f"package-{number // 2}-die-{number % 2}" for number in range(4)}
    zones |= {f"{zone}:0": "core" for zone in zones}
    rapl = rapl_of(tmp_path, vendor, zones)
    write(tmp_path, {f"{zone}/energy_uj": 10**6 - 5 for zone in zones})
    assert rapl.sample() == pytest.approx(joules)
    assert ("only one core" in rapl.missing.get("energy_core", "")) == (vendor == "AuthenticAMD")


def test_a_host_without_rapl_says_so(tmp_path):
    rapl = rapl_of(tmp_path, "GenuineIntel", {})
    assert (rapl.sample(), set(rapl.missing.values())) == ({}, {"the host has no RAPL counters"})


@pytest.mark.parametrize(
    ("events", "running", "count"),
    [
        (500, 100, 500),
        (500, 25, 2000),  # it had a counter for a quarter of the time
        (0, 0, None),  # it never had one
    ],
)
def test_a_perf_reading_is_scaled_by_its_time(events, running, count):
    assert perf.scaled(perf.Reading(events, running), 100) == count


def test_hardware_events_take_turns_and_each_estimates_the_whole_window(monkeypatch):
    """The kernel's CPU clock stands in for every event, so each has to count one for each nanosecond."""
    for name in hardware.NAMES:
        monkeypatch.setitem(perf.EVENTS, name, (perf.SOFTWARE, 0))
    cpus = sorted(os.sched_getaffinity(0))
    open_before = len(list(Path("/proc/self/fd").iterdir()))
    counting = hardware.Counters({"role": cpus[:1], "testbed": cpus})
    if counting.missing:
        pytest.skip(counting.missing["cycles"])
    for _ in range(4):
        counting.sample()
        before = counting._events.read()
        time.sleep(0.02)
        running = [name for name, readings in counting._events.read().items() if readings != before[name]]
        assert {"cycles", "instructions"} < set(running)
        assert len(running) <= 5
    counting.close()
    assert "dtlb_misses" not in counting.samples["role"][1]
    for group, count in (("role", 1), ("testbed", len(cpus))):
        last = counting.samples[group][-1]
        assert last["dtlb_misses"] == pytest.approx(last["time"] * 1e9 * count, rel=0.05)
    assert len(list(Path("/proc/self/fd").iterdir())) == open_before


def test_a_hybrid_processor_has_a_pmu_for_each_kind_of_core(tmp_path):
    write(tmp_path, {"cpu_core/type": 4, "cpu_core/cpus": "0-15", "power/type": 9, "power/cpumask": 0})
    assert perf.kinds_of_core(tmp_path) == [0]
    write(tmp_path, {"cpu_atom/type": 10, "cpu_atom/cpus": "16-23"})
    assert perf.kinds_of_core(tmp_path) == [10, 4]


def test_perf_events_count_what_the_kernel_counts():
    cpus = os.sched_getaffinity(0)
    events = perf.Events(["context_switches"], cpus)
    if events.missing:
        pytest.skip(events.missing["context_switches"])
    before = counters.machine(cpus)["context_switches"]
    first = events.read()["context_switches"]
    subprocess.run([sys.executable, "-c", "import time\nfor _ in range(300): time.sleep(0.001)"], check=True)
    counted = sum(now.events - first[cpu].events for cpu, now in events.read()["context_switches"].items())
    assert 300 <= counted <= counters.machine(cpus)["context_switches"] - before


def test_an_offline_cpu_s_governor_is_not_touched(tmp_path):
    write(tmp_path, SWITCHES | {"online": "0-1,3", "cpu3/cpufreq/scaling_governor": "powersave"})
    # A folder fails to read, as the kernel's file does.
    (tmp_path / "cpu2/cpufreq/scaling_governor").mkdir(parents=True)
    assert facts.noise(tmp_path)["governor"] == "powersave, schedutil"
    with tuning.steady(tmp_path):
        assert facts.noise(tmp_path)["governor"] == "performance"


def test_the_other_cpus_are_summed_apart_from_the_roles(monkeypatch):
    stat = "cpu  9 9 9 9 9 9 9 9 0 0\n"
    stat += "".join(f"cpu{cpu} 100 0 200 900 0 0 {cpu} 0 0 0\n" for cpu in (0, 1, 10, 11))
    read = counters.read
    monkeypatch.setattr(
        counters, "read", lambda path: stat + "ctxt 5\n" if path == "/proc/stat" else read(path)
    )
    sample = counters.machine([1])
    wanted = {"cpu_system": 2, "cpu_softirq": 0.01, "other_user": 3, "other_system": 6, "other_softirq": 0.21}
    assert {name: sample[name] for name in wanted} == pytest.approx(wanted)


def test_kernel_threads_are_sorted_by_where_they_may_run(tmp_path, monkeypatch):
    affinities = {10: {0}, 11: {7}, 12: set(range(8)), 13: {6}}
    monkeypatch.setattr(os, "sched_getaffinity", affinities.__getitem__)

    def reading(ticks):
        for pid, system in ticks.items():
            flags = counters.PF_KTHREAD if pid in affinities else 0
            write(tmp_path, {f"{pid}/stat": f"{pid} (a) b) S 2 0 0 0 -1 {flags} 0 0 0 0 0 {system} 0 0"})
        return host_time.read(tmp_path)

    hidden = reading({99: 10})
    before = reading({10: 50, 11: 50, 12: 50})
    after = reading({10: 150, 11: 250, 12: 450, 13: 100, 99: 810})
    assert after.kernel_since(before, [0, 1, 2]) == host_time.KernelThreads(elsewhere=3, anywhere=4)
    assert after.processes - before.processes == pytest.approx(8)
    assert hidden.kernel_since(hidden, [0]) is None


def test_tune_holds_the_clock_and_restores_it(tmp_path):
    write(tmp_path, SWITCHES)

    def state():
        return [facts.noise(tmp_path)[name] for name in ("governor", "turbo", "smt")]

    with tuning.steady(tmp_path):
        assert state() == ["performance", "off", "on"]
    assert state() == ["powersave, schedutil", "on", "on"]


def test_tune_restores_after_the_harness_is_killed(tmp_path):
    write(tmp_path, SWITCHES)
    script = "import os, pathlib, sys; from tollgate.host import tuning\n"
    script += "with tuning.steady(pathlib.Path(sys.argv[1])): os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -9
    deadline = time.monotonic() + 10
    while (tmp_path / "intel_pstate/no_turbo").read_text() != "0\n" and time.monotonic() < deadline:
        time.sleep(0.02)
    assert [facts.noise(tmp_path)[name] for name in ("governor", "turbo")] == ["powersave, schedutil", "on"]


def test_tune_undoes_everything_when_one_setting_is_refused(tmp_path):
    if os.geteuid():
        pytest.skip("without root, a read-only switch would call for sudo")
    write(tmp_path, SWITCHES)
    (tmp_path / "cpufreq").mkdir()
    (tmp_path / "cpufreq/boost").symlink_to("/proc/version")
    with pytest.raises(TollgateError, match="refused a setting"), tuning.steady(tmp_path):
        pass
    assert facts.noise(tmp_path)["governor"] == "powersave, schedutil"


def test_tune_is_refused_where_it_would_change_nothing(tmp_path):
    with pytest.raises(UsageError, match="no governor"):
        tuning.settings(tmp_path)
