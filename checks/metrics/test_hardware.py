"""RAPL, perf events and CPU switches, on files and readings in the kernel's documented formats."""

import os
import subprocess
import sys
import time

import pytest

from tollgate.errors import TollgateError, UsageError
from tollgate.host import cpus, facts, tuning
from tollgate.testbed import placement
from tollgate_agent import counters, energy, perf

RANGE = 262_143_328_850
SWITCHES = {
    "cpu0/cpufreq/scaling_governor": "powersave",
    "cpu1/cpufreq/scaling_governor": "schedutil",
    "intel_pstate/no_turbo": 0,
    "smt/active": 1,
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def test_rapl_sums_the_sockets_and_survives_each_wrap(tmp_path):
    zones = {"intel-rapl:0": "package-0", "intel-rapl:1": "package-1", "intel-rapl:0:0": "core"}
    zones |= {"intel-rapl:2": "psys", "intel-rapl-mmio:0": "package-0"}
    for zone, name in zones.items():
        write(tmp_path / zone, {"name": name, "max_energy_range_uj": RANGE, "energy_uj": RANGE - 5})
    rapl = energy.Rapl(tmp_path)
    for step in range(1, 5):
        write(tmp_path, {f"{zone}/energy_uj": (RANGE - 5 + step * 10**11) % RANGE for zone in zones})
        joules = rapl.sample()
    assert joules == pytest.approx({"energy_package": 800_000, "energy_core": 400_000})


def test_a_host_without_rapl_says_so(tmp_path):
    rapl = energy.Rapl(tmp_path)
    assert (rapl.sample(), rapl.fault) == ({}, "the host has no RAPL counters")


@pytest.mark.parametrize(
    ("after", "count"),
    [
        ((600, 110, 110), 500),
        ((600, 110, 35), 2000),  # it had a counter for a quarter of the time
        ((100, 110, 10), None),  # it never had one
        ((100, 10, 10), 0),  # nothing ran
    ],
)
def test_a_perf_reading_is_scaled_by_its_times(after, count):
    assert perf.scaled((100, 10, 10), after) == count


def test_a_hybrid_processor_has_a_pmu_for_each_kind_of_core(tmp_path):
    write(tmp_path, {"cpu_core/type": 4, "cpu_core/cpus": "0-15", "power/type": 9, "power/cpumask": 0})
    assert perf.kinds_of_core(tmp_path) == [0]
    write(tmp_path, {"cpu_atom/type": 10, "cpu_atom/cpus": "16-23"})
    assert perf.kinds_of_core(tmp_path) == [10, 4]


def test_perf_events_count_what_the_kernel_counts():
    cpus = range(os.cpu_count())
    events = perf.Events(["context_switches"], cpus)
    if events.missing:
        pytest.skip(events.missing["context_switches"])
    before = counters.machine(cpus)["context_switches"]
    events.begin(cpus)
    subprocess.run([sys.executable, "-c", "import time\nfor _ in range(300): time.sleep(0.001)"], check=True)
    counted = events.sample(cpus)["context_switches"]
    assert 300 <= counted <= counters.machine(cpus)["context_switches"] - before


def test_roles_get_whole_cores_and_the_fast_ones_first(tmp_path):
    for cpu, (siblings, speed) in enumerate([("0", 3), ("1,3", 5), ("2,4", 5), ("1,3", 5), ("2,4", 5)]):
        write(
            tmp_path / f"cpu{cpu}",
            {"topology/thread_siblings_list": siblings, "cpufreq/cpuinfo_max_freq": speed},
        )
    found = cpus.physical(range(5), tmp_path)
    assert placement.share_out({"client": 1, "security": 2}, found) == {"client": [1], "security": [2, 0]}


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
