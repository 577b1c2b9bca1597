"""The quantities that the papers plot, as functions of one trial. None stands for unknown."""

from collections.abc import Callable
from dataclasses import dataclass

from tollgate_analysis.cells import Sample

# A workload's figure over time shows the first of these series that its trials recorded.
OVER_TIME = {
    ("security", "rx_bytes"): "Traffic into the security node",
    ("server", "cpu_utilisation"): "Server CPU",
    ("server", "cpu_total"): "Server CPU",
}

Reader = Callable[[Sample], float | None]


@dataclass(frozen=True)
class Quantity:
    role: str
    metric: str  # the stored metric that it rests on, whose reason explains its absence
    unit: str
    read: Reader

    def absence(self, sample: Sample) -> str:
        metric = sample.metrics.get((self.role, self.metric))
        return (metric and metric.missing_reason) or f"{self.metric} was not recorded"


def stored(role: str, metric: str, unit: str) -> Quantity:
    return Quantity(role, metric, unit, lambda sample: sample.get(role, metric))


def _headline(higher_is_better: bool) -> Quantity:
    """The headline, inverted where a paper gives a time and the workload a rate, or the reverse."""

    def read(sample: Sample) -> float | None:
        value = sample.headline
        return value if not value or sample.trial.higher_is_better == higher_is_better else 1 / value

    return Quantity("client", "the headline metric", "", read)


def _per_second(metric: str, role: str = "security") -> Quantity:
    def read(sample: Sample) -> float | None:
        total = sample.get(role, metric)
        return total / sample.trial.seconds if total is not None and sample.trial.seconds else None

    return Quantity(role, metric, "1/s", read)


def _cpu(mode: str) -> Quantity:
    """A mode's time, in percent of the time that the security node's CPUs had in all."""

    def read(sample: Sample) -> float | None:
        time, total, busy = (sample.get("security", f"cpu_{name}") for name in (mode, "total", "utilisation"))
        if time is None or total is None or busy is None:
            return None
        return 100 * time / total * busy if total else 0

    return Quantity("security", f"cpu_{mode}", "%", read)


def _unattributed(sample: Sample) -> float | None:
    """Busy time that no mode accounts for, since the kernel samples the modes only at timer ticks."""
    total, *modes = (_cpu(mode).read(sample) for mode in ("total", "user", "system", "softirq"))
    return None if total is None else max(0, total - sum(share or 0 for share in modes))


def _idle(sample: Sample) -> float | None:
    busy = sample.get("security", "cpu_utilisation")
    return None if busy is None else max(0, 100 * (1 - busy))


def _cache_miss_rate(sample: Sample) -> float | None:
    misses, references = sample.get("security", "cache_misses"), sample.get("security", "cache_references")
    return 100 * misses / references if misses is not None and references else None


def _outside_cores(kind: str, unit: str) -> Quantity:
    """RAPL's package domain includes its core domain."""

    def read(sample: Sample) -> float | None:
        package = sample.get("testbed", f"{kind}_package")
        return None if package is None else max(0, package - (sample.get("testbed", f"{kind}_core") or 0))

    return Quantity("testbed", f"{kind}_package", unit, read)


QUANTITIES = {
    "speed": _headline(higher_is_better=True),
    "time": _headline(higher_is_better=False),
    "throughput": stored("client", "throughput", "bit/s"),
    "latency": stored("client", "latency_mean", "s"),
    **{f"cpu_{mode}": _cpu(mode) for mode in ("user", "system", "softirq", "steal", "iowait")},
    "cpu_other": Quantity("security", "cpu_total", "%", _unattributed),
    "cpu_idle": Quantity("security", "cpu_utilisation", "%", _idle),
    **{
        metric: _per_second(metric)
        for metric in ("tlb_shootdowns", "context_switches", "migrations", "dtlb_misses", "page_faults")
    },
    "ipc": stored("security", "ipc", "1"),
    # A kernel does not count shootdowns by container, and B4's roles share one guest's hardware counters.
    "host_tlb_shootdowns": _per_second("tlb_shootdowns", "testbed"),
    "host_ipc": stored("testbed", "ipc", "1"),
    "cache_miss_rate": Quantity("security", "cache_misses", "%", _cache_miss_rate),
    **{metric: stored("security", metric, "packets") for metric in ("queue_rx", "queue_tx")},
    **{
        f"energy_{domain}": stored("testbed", f"energy_{domain}", "J")
        for domain in ("package", "core", "dram")
    },
    **{f"power_{domain}": stored("testbed", f"power_{domain}", "W") for domain in ("core", "dram")},
    "energy_rest": _outside_cores("energy", "J"),
    "power_rest": _outside_cores("power", "W"),
}
