"""What each cell costs, whether it was protecting, and what limited it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

from tollgate_analysis import formats
from tollgate_analysis.cells import CellResult
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import RuleCounts
from tollgate_analysis.study import ResultSet, Study
from tollgate_analysis.table import Row, Table, about, spread
from tollgate_analysis.tidy import Field

MARGIN = 1.05  # an interval that includes 1 shows "no measurable difference" only if it stays within this
BATCHED = 1.25  # packets this many times the baseline's size are other work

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
            return "no valid trial"
        if cell.ratio:
            return judge(cell.ratio, cell.first.higher_is_better)
        if cell.paired:
            return "no ratio: a value is zero"
        return "baseline" if cell.first.kind == "baseline" and not cell.baseline else "no paired baseline"

    @property
    def finding(self) -> str:
        if self.cell.ratio and self.verdict in (WORSE, BETTER):
            return f"{formats.percent(abs(self.cell.ratio.value - 1))} {self.verdict}"
        return self.verdict

    @property
    def cpu(self) -> tuple[Estimate | None, str]:
        """The whole testbed's CPU time for a unit of work: a kernel defence is free in its own cgroup."""
        per_gb = self.cell.mean("testbed", "cpu_per_gb"), "s/GB"
        per_request = self.cell.mean("testbed", "cpu_per_request"), "s/req"
        first, second = (per_gb, per_request) if self.cell.unit == "bit/s" else (per_request, per_gb)
        return first if first[0] else second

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
        """Why a defence can beat plain routing: a sender that has to wait for it fills its packets."""
        cell = self.cell
        if self.verdict != BETTER or cell.first.kind != "defence" or not cell.baseline:
            return ""
        ours, theirs = _packet_size(cell), _packet_size(cell.baseline)
        if not theirs or ours < BATCHED * theirs:
            return ""
        return f"faster than no defence, but its delay made the packets {ours / theirs:.2g} times as large"

    @property
    def unpaired(self) -> int:
        return len(self.cell.valid) - len(self.cell.paired) if self.cell.first.kind != "baseline" else 0

    @property
    def rules(self) -> str:
        counts = rules_of(self.cell)
        if not counts:
            return ""
        parts = [f"{formats.count(counts.loaded, 'rule')} loaded"]
        parts += [f"{counts.skipped:,} skipped"] * bool(counts.skipped)
        parts += [f"{counts.applicable:,} apply"] if counts.applicable is not None else []
        return ", ".join(parts) + (f"; {self.rules_differ}" if self.other_rules else "")

    @property
    def rules_differ(self) -> str:
        return f"not the same rules as {', '.join(self.other_rules)}" if self.other_rules else ""

    @property
    def notes(self) -> list[str]:
        notes = [note for sample in self.cell.valid for note in sample.trial.notes]
        if any(sample.trial.encrypted for sample in self.cell.valid):
            notes.append("the payload was encrypted")
        if batching := self.batching:
            notes.append(batching)
        if self.unpaired:
            notes.append(
                f"{formats.count(self.unpaired, 'trial')} without a baseline partner, not in the ratio"
            )
        return list(dict.fromkeys(notes))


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


def proof(*cells: CellResult) -> str:
    if failed := sum(cell.failed_proofs for cell in cells):
        return f"failed {failed}/{sum(len(cell.samples) for cell in cells)}"
    proven = any(cell.valid for cell in cells) and not any(cell.unproven for cell in cells)
    return "proven" if proven else "unproven"


def rules_of(cell: CellResult) -> RuleCounts | None:
    return next((sample.trial.rules for sample in cell.valid if sample.trial.rules), None)


def costs(study: Study) -> list[Cost]:
    return [cost for results in study.sets for cost in _costs(results)]


def _costs(results: ResultSet) -> list[Cost]:
    # Cells are beside each other where they share a workload and agree on the parameters that both have.
    with_rules: dict[str, list[tuple[CellResult, str]]] = defaultdict(list)
    efficacy: dict[str, list[CellResult]] = defaultdict(list)
    for cell in results.cells:
        if counts := rules_of(cell):
            with_rules[cell.first.workload].append((cell, counts.digest))
        if cell.efficacy:
            efficacy[cell.name].append(cell)
    found = []
    for cell in results.cells:
        if cell.efficacy:
            continue
        counts = rules_of(cell)
        others = [
            other.name
            for other, digest in with_rules[cell.first.workload]
            if counts and digest != counts.digest and other.name != cell.name and other.fits(cell.swept)
        ]
        probes = [other for other in efficacy[cell.name] if other.fits(cell.swept)]
        found.append(Cost(cell, list(dict.fromkeys(others)), probes[0].value if len(probes) == 1 else None))
    return found


def table(found: list[Cost]) -> Table:
    return Table(
        "costs",
        "Costs",
        "Values and ratios are geometric means, with 95% intervals in brackets. A ratio pairs each trial "
        "with its baseline's in the same block. CPU is the whole testbed's, per GB or request.",
        [_row(cost) for cost in found],
    )


def _row(cost: Cost) -> Row:
    cell, counts = cost.cell, rules_of(cost.cell)
    cpu, cpu_unit = cost.cpu
    invalid = len(cell.samples) - len(cell.valid)
    baseline = cell.baseline.setup if cell.baseline else None
    other_platform = cell.ratio and cell.baseline and cell.baseline.first.platform != cell.first.platform
    data: dict[str, Field] = {
        "metric": cell.first.headline,
        "unit": cell.unit,
        "higher_is_better": cell.first.higher_is_better,
        **spread("value", cell.value),
        "baseline": baseline,
        **spread("ratio", cell.ratio),
        "verdict": cost.verdict,
        "proof": proof(cell).split()[0],
        "valid": len(cell.valid),
        "invalid": invalid,
        "pairs": len(cell.paired),
        **spread("cpu", cpu),
        "cpu_unit": cpu_unit if cpu else None,
        "saturated": cost.saturated or None,
        "rules_loaded": counts.loaded if counts else None,
        "rules_skipped": counts.skipped if counts else None,
        "rules_applicable": counts.applicable if counts else None,
        "rules_differ": bool(cost.other_rules),
        **spread("stopped", cost.stopped),
        "notes": "; ".join(cost.notes),
    }
    shown = {
        "Value": formats.amount(cell.value, cell.unit),
        "Ratio": formats.times(cell.ratio) + (f" of {baseline}" if other_platform else ""),
        "Verdict": cost.finding,
        "Rules": cost.rules,
        "Stopped": formats.share(cost.stopped),
        "Proof": proof(cell),
        "Trials": f"{len(cell.valid)}" + (f" + {invalid} invalid" if invalid else ""),
        "CPU": formats.amount(cpu, cpu_unit),
        "Saturated": cost.saturated,
        "Notes": "; ".join(cost.notes),
    }
    return about(cell, data, shown)
