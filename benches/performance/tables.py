"""The Markdown tables of docs/performance.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from tabulate import tabulate

from performance.cases import BULK, OURS, SURICATA, Case
from tollgate_analysis import intervals
from tollgate_analysis.records import Run, Trial, Value

Blocks = dict[int, float]
SCALES = {"iperf3-tcp": 1e9, "payload": 1e9, "iperf3-udp": 1e6}


@dataclass(frozen=True)
class Measured:
    trials: Sequence[Trial]
    case: Case

    def _repeats(self, defence: str) -> list[Trial]:
        if defence not in ("none", *self.case.defences):
            return []
        cell = (defence, self.case.workload, _comparable(self.case.choices(defence)))
        return [
            trial
            for trial in self.trials
            if (trial.defence, trial.workload, _comparable(trial.params)) == cell
        ]

    def fault(self, blocks: int) -> str | None:
        """Why the row must not be published."""
        for defence in ("none", *self.case.defences):
            repeats = self._repeats(defence)
            if invalid := next((trial for trial in repeats if not trial.valid), None):
                return f"{defence} has an invalid trial: {invalid.reason}"
            if len({trial.trial for trial in repeats}) < blocks:
                return f"{defence} lacks a trial."
        return None

    def of(self, defence: str, metric: str | None = None, role: str = "client") -> Blocks:
        """The trials' values, by block."""
        return {
            trial.trial: each.value
            for trial in self._repeats(defence)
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


def value(blocks: Blocks, scale: float, form: str = ".3g") -> str:
    return format(mean / scale, form) if (mean := _mean(blocks)) else ""


def ratio(first: Blocks, second: Blocks, least: float = 0, most: float = float("inf")) -> str:
    """With its 95% interval, and in bold where it misses the goal."""
    pairs = [(first[block], second[block]) for block in first if block in second]
    # Added latency can be below zero, and then has no logarithm.
    found = intervals.ratio(pairs) or (intervals.arithmetic([a / b for a, b in pairs]) if pairs else None)
    if found is None:
        return ""
    shown = f"{found.value:.2f}" if least <= found.value <= most else f"**{found.value:.2f}**"
    return shown if found.low is None else f"{shown} ({found.low:.2f} to {found.high:.2f})"


def table(rows: Sequence[Mapping[str, str]]) -> str:
    """A column without a value is left out."""
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    cells = [[row[name] for name in columns] for row in rows]
    return tabulate(cells, columns, tablefmt="github", disable_numparse=True)


def _values(each: Measured, unit: str) -> dict[str, str]:
    scale = SCALES.get(each.case.workload, 1e3)
    names = ("none", *SURICATA, "snort", *OURS)
    return {unit: each.case.title} | {f"`{name}`": value(each.of(name), scale) for name in names}


def _bulk(each: Measured) -> dict[str, str]:
    sniffer, ebpf, suricata = each.of("sniffer"), each.of("ebpf"), each.faster_suricata()
    worst = "worst" in each.case.title
    return _values(each, "Gbit/s") | {
        "`sniffer` / `none` (0.6)": ratio(sniffer, each.of("none"), 0 if worst else 0.6),
        "`sniffer` / Suricata (5)": ratio(sniffer, suricata, 1 if worst else 5),
        "`sniffer` / Snort (2)": ratio(sniffer, each.of("snort"), 0 if worst else 2),
        "`ebpf` / Suricata (4)": ratio(ebpf, suricata, 1 if worst else 4),
    }


def _cpu(each: Measured) -> dict[str, str]:
    names = ("none", *SURICATA, "snort", *OURS)
    costs = {f"`{name}`": value(each.of(name, "cpu_per_gb", "testbed"), 1) for name in names}
    return {"CPU seconds per GB": each.case.title} | costs


def _requests(each: Measured) -> dict[str, str]:
    suricata, added = each.of("suricata"), ""
    if each.case.workload == "netperf-rr":
        added = ratio(each.added_latency("ebpf"), each.added_latency("suricata"), -1, 0.25)
    return _values(each, "Thousands a second") | {
        "`sniffer` / Suricata (1)": ratio(each.of("sniffer"), suricata, 1),
        "`ebpf` / Suricata": ratio(each.of("ebpf"), suricata),
        "Added round-trip time, `ebpf` / Suricata (0.25)": added,
    }


def _footprint(each: Measured) -> dict[str, str]:
    row = {"`sniffer` / `suricata`": each.case.title.removeprefix("Random bytes, ")}
    for name, unit, metric, scale in (
        ("Start-up", "s", "defence_startup", 1),
        ("Memory", "MB", "memory_resident", 1e6),
    ):
        ours, theirs = (each.of(defence, metric, "security") for defence in ("sniffer", "suricata"))
        row[f"{name}, {unit}"] = f"{value(ours, scale)} / {value(theirs, scale)}"
        row[f"{name} ratio (0.25)"] = ratio(ours, theirs, most=0.25)
    return row


def _host(run: Run) -> str:
    versions = [
        f"{name.capitalize()} {version}"
        for name, version in run.kit.versions.items()
        if name in ("suricata", "snort")
    ]
    software = ", ".join([f"Linux {run.host.kernel}", f"Tollgate {run.tollgate}", *versions])
    return f"Host: {run.host.cpu}, {run.host.cores} CPUs; {software}."


def method(run: Run) -> str:
    return f"{run.trials} trials of {run.duration:g} s, each after {run.warmup:g} s of warm-up."


def sections(runs: Mapping[bool, Run], rows: Sequence[Measured]) -> Iterator[str]:
    """Paragraphs of Markdown. `runs` holds the headline's run under True, and the other under False."""
    headline = [each for each in rows if each.case.headline]
    bulk = [each for each in rows if each.case.workload in BULK and not each.case.headline]
    requests = [each for each in rows if each.case.workload not in BULK]
    sized = [
        each
        for each in rows
        if each.case.workload == "iperf3-tcp" and each.case.offloads and "sniffer" in each.case.defences
    ]
    yield _host(next(iter(runs.values())))
    if headline:
        yield from ("### Bulk TCP", method(runs[True]), table([_bulk(each) for each in headline]))
        yield table([_cpu(each) for each in headline])
    if bulk:
        yield from (
            "### Other rules and payloads",
            method(runs[False]),
            table([_bulk(each) for each in bulk]),
        )
    if requests:
        yield from ("### Requests", method(runs[False]), table([_requests(each) for each in requests]))
    if sized:
        yield from ("### Start-up and memory", table([_footprint(each) for each in sized]))
