"""Sets the trials of a run against the goals, as Markdown tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from performance.cases import OURS, SURICATA, Case
from tollgate_analysis import intervals
from tollgate_analysis.records import Trial, Value

Blocks = dict[int, float]
SCALES = {"iperf3-tcp": 1e9, "payload": 1e9, "iperf3-udp": 1e6}


@dataclass(frozen=True)
class Measured:
    trials: Sequence[Trial]
    case: Case

    def of(self, defence: str, metric: str | None = None, role: str = "client") -> Blocks:
        """The valid trials' values, by block."""
        cell = (defence, self.case.workload, _comparable(self.case.choices(defence)))
        return {
            trial.trial: each.value
            for trial in self.trials
            if trial.valid and (trial.defence, trial.workload, _comparable(trial.params)) == cell
            for each in trial.metrics
            if (each.role, each.metric) == (role, metric or trial.headline) and each.value is not None
        }

    def faster_suricata(self) -> Blocks:
        return max((self.of(mode) for mode in SURICATA), key=lambda blocks: _mean(blocks) or 0)

    def added_latency(self, defence: str) -> Blocks:
        """Seconds for each round trip, beyond plain routing."""
        plain = self.of("none")
        return {
            block: 1 / rate - 1 / plain[block] for block, rate in self.of(defence).items() if block in plain
        }


def _comparable(choices: Mapping[str, Value]) -> dict[str, str]:
    """A stored trial names a file by its place under inputs/."""
    return {key: Path(str(value)).name for key, value in choices.items() if key != "snort.binary"}


def _mean(blocks: Blocks) -> float | None:
    return geometric_mean(blocks.values()) if blocks else None


def _value(blocks: Blocks, scale: float) -> str:
    return f"{mean / scale:.3g}" if (mean := _mean(blocks)) else ""


def _ratio(first: Blocks, second: Blocks, least: float = 0, most: float = float("inf")) -> str:
    """With its 95% interval, and in bold where it misses the goal."""
    pairs = [(first[block], second[block]) for block in first if block in second]
    # Added latency can be below zero, and then has no logarithm.
    found = intervals.ratio(pairs) or (intervals.arithmetic([a / b for a, b in pairs]) if pairs else None)
    if found is None:
        return ""
    shown = f"{found.value:.2f}" if least <= found.value <= most else f"**{found.value:.2f}**"
    return shown if found.low is None else f"{shown} ({found.low:.2f} to {found.high:.2f})"


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))


def _values(measured: Sequence[Measured], title: str) -> str:
    names = [name for name in ("none", *OURS, *SURICATA, "snort") if any(each.of(name) for each in measured)]
    rows = []
    for each in measured:
        scale = SCALES.get(each.case.workload, 1e3)
        rows.append([each.case.title, *(_value(each.of(name), scale) for name in names)])
    return _table([title, *(f"`{name}`" for name in names)], rows)


def _bulk(each: Measured) -> list[str]:
    sniffer, ebpf, suricata = each.of("sniffer"), each.of("ebpf"), each.faster_suricata()
    worst = "worst" in each.case.title
    return [
        each.case.title,
        _ratio(sniffer, suricata, 1 if worst else 5),
        _ratio(sniffer, each.of("snort"), 0 if worst else 2),
        _ratio(sniffer, each.of("none"), 0 if worst else 0.6),
        _ratio(ebpf, suricata, 1 if worst else 4),
    ]


def _requests(each: Measured) -> list[str]:
    suricata, one_at_a_time = each.of("suricata"), each.case.workload == "netperf-rr"
    return [
        each.case.title,
        _ratio(each.of("sniffer"), suricata, 1),
        _ratio(each.of("ebpf"), suricata),
        _ratio(each.added_latency("ebpf"), each.added_latency("suricata"), -1, 0.25) if one_at_a_time else "",
    ]


def _footprint(each: Measured) -> list[str]:
    cells = [each.case.title.removeprefix("Random bytes, ")]
    for metric, scale in (("defence_startup", 1), ("memory_resident", 1e6)):
        ours, theirs = (each.of(name, metric, "security") for name in ("sniffer", "suricata"))
        cells += [f"{_value(ours, scale)} / {_value(theirs, scale)}", _ratio(ours, theirs, most=0.25)]
    return cells


def tables(trials: Sequence[Trial], cases: Sequence[Case]) -> Iterator[str]:
    measured = [Measured(trials, case) for case in cases]
    bulk = [each for each in measured if each.case.workload in ("iperf3-tcp", "payload")]
    small = [each for each in measured if each not in bulk]
    sized = [
        each
        for each in bulk
        if each.case.workload == "iperf3-tcp" and each.case.offloads and each.of("sniffer")
    ]

    yield _values(bulk, "Bulk, Gbit/s")
    goals = [
        "`sniffer` / Suricata (5)",
        "`sniffer` / Snort (2)",
        "`sniffer` / `none` (0.6)",
        "`ebpf` / Suricata (4)",
    ]
    yield _table(["Bulk ratio (goal)", *goals], [_bulk(each) for each in bulk])
    yield _values(small, "Thousands a second (UDP: Mbit/s delivered)")
    goals = ["`sniffer` / Suricata (1)", "`ebpf` / Suricata", "Added round trip, `ebpf` / Suricata (0.25)"]
    yield _table(["Request ratio (goal)", *goals], [_requests(each) for each in small])
    goals = ["Start-up, s", "Ratio (0.25)", "Memory of the role, MB", "Ratio (0.25)"]
    yield _table(["`sniffer` / Suricata", *goals], [_footprint(each) for each in sized])
