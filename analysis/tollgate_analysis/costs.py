"""What each cell costs, and what limited it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from tollgate_analysis import capacity, formats, hits, intervals, protection
from tollgate_analysis.cells import CellResult
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.study import ResultSet, Study
from tollgate_analysis.table import Row, Table, about, interval_fields
from tollgate_analysis.tidy import Field

MARGIN = 1.05  # an interval that includes 1 shows "no measurable difference" only if it stays within this
FIRM = 1.10  # a ratio whose interval reaches further than this factor is shown as uncertain
BATCHED = 1.25  # packets this many times the baseline's size mean that the sender batched its writes

WORSE, BETTER, SAME, NOISY = "worse", "better", "no measurable difference", "too noisy to tell"


@dataclass(frozen=True)
class Cost:
    cell: CellResult
    other_rules: list[str]  # the configurations beside it that enforce other rules
    stopped: Estimate | None  # the share of the efficacy workload's markers that this defence stopped

    @property
    def verdict(self) -> str:
        cell = self.cell
        if not cell.valid:
            return "blocks the workload" if any(hit.drops for hit in cell.hits) else "no valid trial"
        if cell.ratio:
            return judge(cell.ratio, cell.first.higher_is_better)
        if cell.paired:
            return "no ratio: a value is zero"
        return "baseline" if cell.is_reference else "no paired baseline"

    @property
    def uncertain(self) -> bool:
        return is_uncertain(self.cell.ratio)

    @property
    def ratio_text(self) -> str:
        return formats.times(self.cell.ratio, self.uncertain)

    @property
    def finding(self) -> str:
        """The verdict with its size: one figure if that is firm, or else the range."""
        ratio = self.cell.ratio
        if not ratio or self.verdict not in (WORSE, BETTER):
            return self.verdict
        ends = [ratio.low, ratio.high] if self.uncertain else [ratio.value]
        return f"{formats.extremes([abs(end - 1) for end in ends if end], formats.percent)} {self.verdict}"

    @cached_property
    def _cpu_metric(self) -> tuple[str, str]:
        per_gb, per_request = ("cpu_per_gb", "s/GB"), ("cpu_per_request", "s/req")
        first, second = (per_gb, per_request) if self.cell.unit == "bit/s" else (per_request, per_gb)
        return first if self.cell.values("testbed", first[0]) else second

    @property
    def cpu_unit(self) -> str:
        return self._cpu_metric[1]

    @property
    def cpu(self) -> Estimate | None:
        """The whole testbed's CPU time for a unit of work. A kernel defence's is charged to other roles."""
        return self.cell.mean("testbed", self._cpu_metric[0])

    @cached_property
    def added_cpu(self) -> Estimate | None:
        """Its `cpu` less that of its baseline."""
        added = self.cell.added("testbed", self._cpu_metric[0])
        return intervals.arithmetic(added) if added else None

    @property
    def load(self) -> str:
        """The traffic beside a latency. A defence that passes less of it may also delay less."""
        throughput = self.cell.mean("client", "throughput") if self.cell.measures_latency else None
        return f"beside {formats.amount(throughput, 'bit/s', interval=False)}" if throughput else ""

    @property
    def saturated(self) -> str:
        """The role that was saturated in at least half of the trials, or "varies" if several share that."""
        roles = Counter(sample.trial.saturated for sample in self.cell.valid if sample.trial.saturated)
        if not roles or 2 * roles.total() < len(self.cell.valid):
            return ""
        role, n = roles.most_common(1)[0]
        return role if 2 * n >= len(self.cell.valid) else "varies"

    @property
    def bottleneck(self) -> str:
        if self.saturated:
            return "bottleneck varies" if self.saturated == "varies" else f"{self.saturated} saturated"
        loads = {role: self.cell.values(role, "cpu_utilisation") for role in ("client", "security", "server")}
        if not all(loads.values()):
            return "bottleneck unknown"
        load, role = max((fmean(values), role) for role, values in loads.items())
        return f"{role} busiest, at {load:.0%}"

    @property
    def batching(self) -> str:
        """Why a defence can beat plain routing: a sender that has to wait for it sends fuller packets."""
        cell = self.cell
        if self.verdict != BETTER or cell.first.kind != "defence":
            return ""
        if not cell.baseline or cell.baseline.first.kind != "baseline":
            return ""
        ours, theirs = _packet_size(cell), _packet_size(cell.baseline)
        if not theirs or ours < BATCHED * theirs:
            return ""
        return f"faster than no defence, but its delay made the packets {ours / theirs:.2g} times as large"

    @cached_property
    def notes(self) -> list[str]:
        cell = self.cell
        notes = protection.idle_rules(cell.rules) + hits.warnings(cell)
        notes += [note for sample in cell.valid for note in sample.trial.notes]
        if any(sample.trial.encrypted for sample in cell.valid):
            notes.append("the payload was encrypted")
        if batching := self.batching:
            notes.append(batching)
        if not cell.is_reference and (unpaired := len(cell.valid) - len(cell.paired)):
            notes.append(f"{formats.count(unpaired, 'trial')} without a baseline partner, not in the ratio")
        return list(dict.fromkeys(notes))

    @property
    def rules_differ(self) -> str:
        return f"not the same rules as {', '.join(self.other_rules)}" if self.other_rules else ""

    @property
    def warnings(self) -> list[str]:
        return list(filter(None, [self.rules_differ, *self.notes]))


def _packet_size(cell: CellResult) -> float:
    """The mean of what the busier of the two ends sent. Zero where that is unknown."""
    sent, packets = max(
        (sum(cell.values(role, "tx_bytes")), sum(cell.values(role, "tx_packets")))
        for role in ("client", "server")
    )
    return sent / packets if packets else 0


def judge(ratio: Estimate, higher_is_better: bool) -> str:
    if ratio.low is None or ratio.high is None:
        return "one trial, no interval"
    if ratio.low > 1 or ratio.high < 1:
        return BETTER if (ratio.value > 1) == higher_is_better else WORSE
    return SAME if ratio.low >= 1 / MARGIN and ratio.high <= MARGIN else NOISY


def is_uncertain(ratio: Estimate | None) -> bool:
    if ratio is None:
        return False
    return ratio.high is None or ratio.high > ratio.value * FIRM or judge(ratio, True) == NOISY


def costs(study: Study) -> list[Cost]:
    return [cost for results in study.sets for cost in _costs(results)]


def _costs(results: ResultSet) -> list[Cost]:
    # A cell is compared with those that have its workload and agree on the parameters that both have.
    with_rules: dict[str, list[tuple[CellResult, str]]] = defaultdict(list)
    efficacy: dict[str, list[CellResult]] = defaultdict(list)
    references = [cell.baseline for cell in results.cells if cell.baseline]
    for cell in dict.fromkeys(results.cells + references):
        if cell.rules:
            with_rules[cell.first.workload].append((cell, cell.rules.digest))
    for cell in results.measured:
        if cell.efficacy:
            efficacy[cell.name].append(cell)
    found = []
    for cell in results.cells:
        if cell.efficacy:
            continue
        others = [
            other.name
            for other, digest in with_rules[cell.first.workload]
            if cell.rules
            and digest != cell.rules.digest
            and other.name != cell.name
            and other.fits(cell.swept)
        ]
        probes = [other for other in efficacy[cell.name] if other.fits(cell.swept)]
        found.append(Cost(cell, list(dict.fromkeys(others)), probes[0].value if len(probes) == 1 else None))
    return found


def table(found: list[Cost]) -> Table:
    return Table(
        "costs",
        "Costs",
        "Values and ratios are geometric means, with 95% intervals. A ratio pairs each trial with its "
        f"baseline's in the same block; {formats.ABOUT} marks an uncertain one. CPU is the whole testbed's, "
        f"per GB or request. {capacity.NOTE}",
        [_row(cost) for cost in found],
    )


def _row(cost: Cost) -> Row:
    cell, per_core = cost.cell, capacity.of(cost.cell)
    invalid = len(cell.samples) - len(cell.valid)
    data: dict[str, Field] = {
        "metric": cell.first.headline,
        "unit": cell.unit,
        "higher_is_better": cell.first.higher_is_better,
        **interval_fields("value", cell.value),
        "baseline": cell.baseline.setup if cell.baseline else None,
        "baseline_value": cell.baseline.value.value if cell.baseline and cell.baseline.value else None,
        **interval_fields("ratio", cell.ratio),
        "uncertain": cost.uncertain,
        "verdict": cost.verdict,
        "proof": protection.status(cell),
        "valid": len(cell.valid),
        "invalid": invalid,
        "pairs": len(cell.paired),
        **interval_fields("cpu", cost.cpu),
        **interval_fields("added_cpu", cost.added_cpu),
        "cpu_unit": cost.cpu_unit if cost.cpu else None,
        **per_core.fields,
        "saturated": cost.saturated or None,
        **protection.rule_fields(cell.rules),
        "rules_differ": bool(cost.other_rules),
        "alerts": sum(hit.alerts for hit in cell.hits) if cell.knows_hits else None,
        "drops": sum(hit.drops for hit in cell.hits) if cell.knows_hits else None,
        **interval_fields("stopped", cost.stopped),
        "notes": "; ".join(cost.notes),
    }
    shown = {
        "Value": f"{formats.amount(cell.value, cell.unit)} {cost.load}",
        "Ratio": " of ".join(filter(None, [cost.ratio_text, cell.unusual_baseline])),
        "Verdict": cost.finding,
        "Added CPU": formats.added(cost.added_cpu, cost.cpu_unit),
        "Proof": protection.status_text(cell),
        **per_core.shown,
        "Rules": "; ".join(filter(None, [protection.rule_counts(cell), cost.rules_differ])),
        "Stopped": formats.share(cost.stopped),
        "Trials": f"{len(cell.valid)}" + (f" + {invalid} invalid" if invalid else ""),
        "CPU": formats.amount(cost.cpu, cost.cpu_unit),
        "Saturated": cost.saturated,
        "Notes": "; ".join(cost.notes),
    }
    return about(cell, data, shown, cost.warnings)
