"""Turns what one agent sampled into metrics and time series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Literal

from tollgate_analysis.records import Metric, Series

Scope = Literal["machine", "processes", "host"]

BUSY = ("cpu_user", "cpu_system", "cpu_softirq")
DOMAINS = ("package", "core", "dram")
EVENTS = (
    "context_switches",
    "migrations",
    "cycles",
    "instructions",
    "cache_references",
    "cache_misses",
    "dtlb_misses",
    "itlb_misses",
    "branch_misses",
)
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
    **{f"energy_{domain}": "J" for domain in DOMAINS},
    **{f"power_{domain}": "W" for domain in DOMAINS},
}
UNITS = OF_ALL | OF_ROLES | OF_HOST


@dataclass(frozen=True)
class Recording:
    """What the agent's sampler returns."""

    samples: Sequence[Mapping[str, float]]
    cpus: int
    missing: Mapping[str, str]  # the perf events that could not be opened, and why
    rapl_fault: str | None


class Usage:
    def __init__(
        self,
        role: str,
        scope: Scope,
        recording: Recording,
        allotted: int | None = None,
        everyone: float | None = None,
    ) -> None:
        """Utilisation is a share of the `allotted` CPUs, by default of those that were sampled.

        `everyone` is the mean number of CPUs that all of the host's processes kept busy, ours among them.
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
            # A counter that one sample lacks has not risen, as far as is known.
            values = [samples[0].get(name, 0)]
            for sample in samples[1:]:
                values.append(sample.get(name, values[-1]))
            if name in LEVELS:
                # At the edges the load is not running.
                self.steps[name], self.totals[name] = values[1:], fmean(values[1:-1] or values)
            else:
                self.steps[name] = [max(0, after - before) for before, after in pairwise(values)]
                self.totals[name] = max(0, values[-1] - values[0])
        self.totals["memory_peak"] = max(sample["memory_resident"] for sample in samples)
        self._add_cpu()
        if scope == "host":
            self.totals["cpu_foreign"] = self._foreign(everyone or 0)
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
        """CPU time that was surely not the testbed's. A kernel thread's may be, as WireGuard's is."""
        totals = self.totals
        seen = max(everyone * self.seconds - totals["cpu_own"], totals["cpu_user"] - totals["cpu_own_user"])
        return max(0, min(seen, totals["cpu_total"] - totals["cpu_own"]))

    @property
    def load(self) -> float:
        """The median utilisation over time, which a tool's start and end do not dilute."""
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
            return recording.missing.get(name, "no hardware counter was free for this perf event")
        if name.startswith(("energy_", "power_")):
            return recording.rapl_fault or "RAPL measures whole processors; see the testbed"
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
        # A last interval of a few milliseconds holds only the rounding of the kernel's clock ticks.
        kept = len(self.times) - (self._spans[-1] < self._spans[0] / 2)
        times = [round(time, 3) for time in self.times[:kept]]
        return [
            Series(
                role=self._role,
                metric=name,
                unit=unit,
                times=times,
                values=[round(value, 4) for value in self.steps[name][:kept]],
            )
            for name, unit in UNITS.items()
            if name in self.steps
        ]


def names(scope: Scope, work: Mapping[str, float]) -> dict[str, str]:
    """The metrics of a role or of the testbed, with their units."""
    every = OF_ALL | (OF_HOST if scope == "host" else OF_ROLES)
    return {name: unit for name, unit in every.items() if name.partition("_per_")[2] in ("", *work)}
