"""Turns what one agent sampled into metrics and time series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Literal

from tollgate.measuring.host_time import KernelThreads
from tollgate_agent import hardware
from tollgate_analysis.records import Metric, Series

Scope = Literal["machine", "processes", "host"]

BUSY = ("cpu_user", "cpu_system", "cpu_softirq")
DOMAINS = ("package", "core", "dram")
EVENTS = ("context_switches", "migrations", *hardware.NAMES)
SIGNIFICANT = 0.1  # other processes disturb a trial if they use this share of the testbed's CPU time
LEVELS = ("memory_resident", "memory_kernel", "queue_rx", "queue_tx")  # averaged, where the rest is summed

OF_ALL = {
    **dict.fromkeys((*BUSY, "cpu_steal", "cpu_iowait", "cpu_total"), "s"),
    **dict.fromkeys(("memory_resident", "memory_peak", "memory_kernel"), "B"),
    **dict.fromkeys(("cpu_utilisation", "page_faults", "major_faults", "tlb_shootdowns", "ipc"), "1"),
    **dict.fromkeys(EVENTS, "1"),
    "cpu_per_gb": "s/GB",
    "cpu_per_request": "s/req",
    "energy_per_gb": "J/GB",
    "energy_per_request": "J/req",
}
OF_ROLES = {
    **dict.fromkeys(("rx_bytes", "tx_bytes"), "B"),
    **dict.fromkeys(("rx_packets", "tx_packets", "rx_drops", "tx_drops", "retransmits", "udp_drops"), "1"),
    **dict.fromkeys(("queue_rx", "queue_tx"), "packets"),
    **dict.fromkeys(("queue_rx_drops", "queue_tx_drops"), "1"),
}
OF_HOST = {
    "cpu_foreign": "s",
    "cpu_outside": "s",
    **{f"energy_{domain}": "J" for domain in DOMAINS},
    **{f"power_{domain}": "W" for domain in DOMAINS},
}
UNITS = OF_ALL | OF_ROLES | OF_HOST


@dataclass(frozen=True)
class Recording:
    """What the agent's sampler returns."""

    samples: Sequence[Mapping[str, float]]
    cpus: int
    missing: Mapping[str, str]  # the perf events and RAPL domains that could not be counted, and why
    hardware: Sequence[Mapping[str, float]] = ()  # samples of the hardware events, with times from 0


class Usage:
    def __init__(
        self,
        role: str,
        scope: Scope,
        recording: Recording,
        allotted: int | None = None,
        everyone: float | None = None,
        kernel: KernelThreads | None = None,
    ) -> None:
        """Utilisation is a share of the `allotted` CPUs, by default of those that were sampled.

        `everyone` is the mean number of CPUs that all of the host's processes kept busy, ours among them.
        It and `kernel` are for the host's scope.
        """
        self._role = role
        self._scope = scope
        self._recording = recording
        self.cpus = allotted or recording.cpus
        samples = recording.samples
        self.times = [sample["time"] - samples[0]["time"] for sample in samples[1:]]
        self.seconds = self.times[-1]
        self._spans = [end - start for start, end in pairwise([0, *self.times])]

        self.steps: dict[str, list[float]] = {}
        self.totals: dict[str, float] = {}
        for name in samples[-1].keys() - {"time"}:
            # A sample that lacks this counter repeats the value before it.
            values = [samples[0].get(name, 0)]
            for sample in samples[1:]:
                values.append(sample.get(name, values[-1]))
            if name in LEVELS:
                # The mean leaves out the first and the last sample, when the workload is not running.
                self.steps[name], self.totals[name] = values[1:], fmean(values[1:-1] or values)
            else:
                self.steps[name] = [max(0, after - before) for before, after in pairwise(values)]
                self.totals[name] = max(0, values[-1] - values[0])
        self.totals["memory_peak"] = max(sample["memory_resident"] for sample in samples)
        self._add_cpu()
        if scope == "host":
            self.totals["cpu_foreign"] = self._foreign(everyone or 0)
            self._add_outside(kernel)
        if recording.hardware:
            self.totals |= {name: count for name, count in recording.hardware[-1].items() if name != "time"}
        if self.totals.get("cycles") and "instructions" in self.totals:
            self.totals["ipc"] = self.totals["instructions"] / self.totals["cycles"]
        for domain in DOMAINS:
            if f"energy_{domain}" in self.totals:
                self.totals[f"power_{domain}"] = self.totals[f"energy_{domain}"] / self.seconds

    def _busy(self, spent: Mapping[str, float], seconds: float) -> float:
        ticked = sum(spent.get(mode, 0) for mode in BUSY)
        if self._scope == "processes":
            return ticked
        # The modes are sampled at timer ticks, and an idle CPU has none, so they miss the packets that it
        # forwards in interrupts. Idle time is measured by the clock.
        resting = spent["cpu_idle"] + spent["cpu_iowait"] + spent["cpu_steal"]
        return max(ticked, self.cpus * seconds - resting)

    def _add_cpu(self) -> None:
        modes = {name: steps for name, steps in self.steps.items() if name.startswith("cpu_")}
        busy = [
            self._busy({name: steps[index] for name, steps in modes.items()}, span)
            for index, span in enumerate(self._spans)
        ]
        self.steps["cpu_total"] = busy
        self.steps["cpu_utilisation"] = [
            time / span / self.cpus for time, span in zip(busy, self._spans, strict=True)
        ]
        self.totals["cpu_total"] = self._busy(self.totals, self.seconds)
        self.totals["cpu_utilisation"] = self.totals["cpu_total"] / self.seconds / self.cpus

    def _foreign(self, everyone: float) -> float:
        """The CPU time of other processes. Kernel threads are not among them, since they may work for us."""
        totals = self.totals
        seen = max(everyone * self.seconds - totals["cpu_own"], totals["cpu_user"] - totals["cpu_own_user"])
        return max(0, min(seen, totals["cpu_total"] - totals["cpu_own"]))

    def _add_outside(self, kernel: KernelThreads | None) -> None:
        """Adds what the kernel did on the host's other CPUs. Its threads ignore the roles' affinity."""
        totals = self.totals
        if "other_system" not in totals:
            totals["cpu_outside"] = 0
            return
        # This includes the system calls of any process that ran there.
        outside = totals["other_system"] + totals["other_softirq"]
        if kernel:
            # This includes the time that the unbound threads ran on the roles' own CPUs.
            of_threads = kernel.elsewhere + kernel.anywhere + totals["other_softirq"]
            outside = max(kernel.elsewhere, min(outside, of_threads))
        elif totals["other_user"] > SIGNIFICANT * totals["cpu_total"]:
            return
        totals["cpu_outside"] = outside
        shares = [outside * span / self.seconds for span in self._spans]
        self.steps["cpu_outside"] = shares
        for name in ("cpu_system", "cpu_total"):
            totals[name] += outside
            self.steps[name] = [own + share for own, share in zip(self.steps[name], shares, strict=True)]

    @property
    def disturbed(self) -> bool:
        """Whether other processes used the roles' CPUs, or may have caused the kernel's work outside them."""
        totals = self.totals
        doubtful = min(totals.get("cpu_outside", 0), totals.get("other_user", 0))
        return max(totals["cpu_foreign"], doubtful) > SIGNIFICANT * max(totals["cpu_total"], self.seconds)

    @property
    def load(self) -> float:
        """The median utilisation over time, which the tool's start-up and exit do not lower."""
        elapsed = 0.0
        for share, span in sorted(zip(self.steps["cpu_utilisation"], self._spans, strict=True)):
            if (elapsed := elapsed + span) >= self.seconds / 2:
                return share
        return 0

    def _reason(self, name: str) -> str:
        recording = self._recording
        if name == "ipc":
            lacking = [part for part in ("cycles", "instructions") if part not in self.totals]
            return self._reason(lacking[0]) if lacking else "no cycle was counted"
        if name in EVENTS:
            return recording.missing.get(name, "this perf event got no hardware counter in the window")
        if name.startswith(("energy_", "power_")):
            domain = "package" if "_per_" in name else name.partition("_")[2]
            return recording.missing.get(
                f"energy_{domain}", "RAPL measures whole processors; see the testbed"
            )
        if name == "cpu_outside":
            return "other processes ran on the other CPUs, and /proc hides the kernel's threads"
        if self._scope == "processes":
            return "containers share one kernel, which does not count this by role; see the testbed"
        return "the kernel does not count this"

    def metrics(self, work: Mapping[str, float]) -> list[Metric]:
        """`work` holds what costs are divided by: `gb` and `request`, where the workload has them."""
        values = dict(self.totals)
        costs = {"cpu": values["cpu_total"] - values.get("cpu_foreign", 0)}
        # The package includes the cores, and not the memory.
        if "energy_package" in values:
            costs["energy"] = values["energy_package"] + values.get("energy_dram", 0)
        values |= {f"{kind}_per_{unit}": cost / work[unit] for kind, cost in costs.items() for unit in work}
        return [
            Metric(role=self._role, metric=name, value=values[name], unit=unit)
            if name in values
            else Metric(
                role=self._role, metric=name, value=None, unit=unit, missing_reason=self._reason(name)
            )
            for name, unit in names(self._scope, work).items()
        ]

    def series(self) -> list[Series]:
        found = [self._series(name, self.times, self.steps[name]) for name in UNITS if name in self.steps]
        # The other hardware events are counted in every second interval only.
        samples = self._recording.hardware
        for name in hardware.ALWAYS:
            if samples and all(name in sample for sample in samples):
                rises = [max(0, after[name] - before[name]) for before, after in pairwise(samples)]
                found.append(self._series(name, [sample["time"] for sample in samples[1:]], rises))
        return found

    def _series(self, name: str, times: Sequence[float], values: Sequence[float]) -> Series:
        # A last interval of a few milliseconds holds only the rounding of the kernel's clock ticks.
        if len(times) > 1 and times[-1] - times[-2] < times[0] / 2:
            times, values = times[:-1], values[:-1]
        return Series(
            role=self._role,
            metric=name,
            unit=UNITS[name],
            times=[round(time, 3) for time in times],
            values=[round(value, 4) for value in values],
        )


def names(scope: Scope, work: Mapping[str, float]) -> dict[str, str]:
    """The metrics of a role or of the testbed, with their units."""
    every = OF_ALL | (OF_HOST if scope == "host" else OF_ROLES)
    return {name: unit for name, unit in every.items() if name.partition("_per_")[2] in ("", *work)}
