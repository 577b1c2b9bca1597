"""How much traffic a defence handles for each core that it uses, and the memory that it takes."""

from dataclasses import dataclass
from statistics import fmean

from tollgate_analysis import formats, intervals
from tollgate_analysis.cells import CellResult, Sample, blocks
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.table import interval_fields
from tollgate_analysis.tidy import Field

LEAST_CORES = 0.05  # below this the CPU time is a few clock ticks, too coarse to divide by

NOTE = (
    "Per core is the work done for each second of the defence's CPU time. Multiplying it by more cores than "
    "the defence used is an extrapolation."
)


@dataclass(frozen=True)
class Capacity:
    cores: float | None = None  # that the defence kept busy
    bits: Estimate | None = None  # bit/s for each core
    requests: Estimate | None = None
    memory: Estimate | None = None  # bytes

    @property
    def fields(self) -> dict[str, Field]:
        return {
            "cores": self.cores,
            **interval_fields("bits_per_core", self.bits),
            **interval_fields("requests_per_core", self.requests),
            **interval_fields("memory", self.memory),
        }

    @property
    def shown(self) -> dict[str, str]:
        rates = [formats.amount(self.bits, "bit/s"), formats.amount(self.requests, "1/s")]
        return {
            "Per core": ", ".join(filter(None, rates)),
            "Memory": formats.amount(self.memory, "B", interval=False),
            "Cores used": formats.number(self.cores) if self.cores else "",
        }


def of(cell: CellResult) -> Capacity:
    """Empty for a cell with no defence on the security node."""
    names = (name for sample in cell.valid for role, name in sample.metrics if role == "security")
    if not cell.undefended or not any(name.startswith("defence_") for name in names):
        return Capacity()
    pairs = [(ours, plain) for ours, plain in blocks([cell, cell.undefended])]
    memory = intervals.bounded([size for pair in pairs if (size := _memory(*pair))])
    per_gb, per_request = (_cpu_seconds(pairs, f"cpu_per_{unit}") for unit in ("gb", "request"))
    costs, work, size = (per_gb, "bytes", 1e9) if per_gb else (per_request, "requests", 1)
    busy = [
        cost * (sample.get("client", work) or 0) / size / sample.trial.seconds
        for sample, cost in costs.items()
        if sample.trial.seconds
    ]
    if not busy or fmean(busy) < LEAST_CORES:
        return Capacity(memory=memory)
    return Capacity(
        fmean(busy),
        intervals.geometric([8e9 / cost if cost else 0 for cost in per_gb.values()]),
        intervals.geometric([1 / cost if cost else 0 for cost in per_request.values()]),
        memory,
    )


def _cpu_seconds(pairs: list[tuple[Sample, Sample]], metric: str) -> dict[Sample, float]:
    """The larger of the security node's own time and what the whole testbed spends beyond its baseline.

    The first misses a kernel defence in a container, whose time is charged to the senders.
    """
    found = {}
    for ours, plain in pairs:
        own, whole, without = (
            ours.get("security", metric),
            ours.get("testbed", metric),
            plain.get("testbed", metric),
        )
        if own is not None and whole is not None and without is not None:
            found[ours] = max(own, whole - without)
    return found


def _memory(ours: Sample, plain: Sample) -> float:
    """Beyond the baseline's. The kernel's share is known only where the security node has its own kernel."""
    return sum(
        max(0, (ours.get("security", name) or 0) - (plain.get("security", name) or 0))
        for name in ("memory_peak", "memory_kernel")
    )
