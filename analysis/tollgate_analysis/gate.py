"""`tollgate compare`: has a cost changed between two runs?

Each run's cost is relative to its own baseline, so a slower or busier machine cancels out.
"""

import json
import math
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tollgate_analysis import formats, intervals, study
from tollgate_analysis.cells import EFFICACY, CellResult
from tollgate_analysis.conditions import Difference, differences
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import FORMAT, Value
from tollgate_analysis.study import ResultSet
from tollgate_analysis.table import Row, Table, about, markdown, spread

WITHIN, REGRESSION, UNCLEAR = "within the threshold", "regression", "cannot tell"
EXIT_CODES = {WITHIN: 0, REGRESSION: 1, UNCLEAR: 3}

RISK = 0.05  # of calling any one of the comparisons a regression when none is past the threshold

_Key = tuple[str, str, tuple[tuple[str, Value | None], ...]]


@dataclass(frozen=True)
class Change:
    old: CellResult
    new: CellResult | None
    verdict: str
    remark: str = ""
    slowdown: Estimate | None = None  # new over old, in time per unit of work; 1.1 is 10% slower


@dataclass(frozen=True)
class Comparison:
    threshold: float
    changes: list[Change]
    unmatched: list[str]
    differences: list[Difference]

    @property
    def verdict(self) -> str:
        verdicts = {change.verdict for change in self.changes}
        return REGRESSION if REGRESSION in verdicts else WITHIN if verdicts == {WITHIN} else UNCLEAR

    @property
    def table(self) -> Table:
        worst_first = sorted(
            self.changes, key=lambda change: [REGRESSION, UNCLEAR, WITHIN].index(change.verdict)
        )
        return Table("changes", "", "", [_row(change) for change in worst_first])

    def as_markdown(self) -> str:
        parts = [f"### Tollgate: {self.verdict} (threshold {self.threshold * 100:g}%)\n"]
        if self.changes:
            parts.append(self.table.as_markdown())
            parts.append(
                "Old and new are ratios to each run's own baseline. Slowdown is the change in time per "
                f"unit of work; its bounds allow for {formats.count(len(self.changes), 'comparison')}.\n"
            )
        else:
            parts.append(
                "The runs have no defence and workload in common. Run both with the same arguments.\n"
            )
        if self.unmatched:
            parts.append("Not compared:\n\n" + "".join(f"- {markdown(line)}\n" for line in self.unmatched))
        rows = [
            Row({}, {"What differed": each.what, "Old": each.first, "New": each.second})
            for each in self.differences
        ]
        same = "Rules, versions, parameters and host are the same in both runs.\n"
        return "\n".join([*parts, Table("", "", "", rows).as_markdown() if rows else same])

    def as_json(self) -> str:
        content = {
            "format": FORMAT,
            "verdict": self.verdict,
            "threshold": self.threshold,
            "changes": self.table.records,
            "not_compared": self.unmatched,
            "differences": [
                dict(zip(("what", "old", "new"), asdict(each).values(), strict=True))
                for each in self.differences
            ],
        }
        return json.dumps(content, indent=2, allow_nan=False)


def compare(old: str | Path, new: str | Path, threshold: float = 0.05) -> Comparison:
    return between(study.load([old]).sets[0], study.load([new]).sets[0], threshold)


def between(old: ResultSet, new: ResultSet, threshold: float) -> Comparison:
    before, after = _keyed(old, new), _keyed(new, old)
    shared = [key for key in before if key in after]
    changes = [_change(before[key], after[key], threshold, RISK / len(shared)) for key in shared]
    unmatched = [f"{_name(cell)}: only in the new run" for key, cell in after.items() if key not in before]
    planned, workloads = new.folders[0].run.links, {cell.first.workload for cell in new.cells}
    for key, cell in before.items():
        if key in after:
            continue
        # An interrupted run must not pass for the parts that it never reached.
        if cell.first.config in planned and cell.first.workload in workloads and not new.find(*key[:2]):
            changes.append(Change(cell, None, UNCLEAR, "the new run did not measure it"))
        else:
            unmatched.append(f"{_name(cell)}: only in the old run")
    return Comparison(threshold, changes, unmatched, differences(old.folders[0], new.folders[0]))


def _keyed(results: ResultSet, other: ResultSet) -> dict[_Key, CellResult]:
    """Only swept parameters tell cells apart. A change to any other one is what the gate is asked about."""
    swept: dict[tuple[str, str], set[str]] = defaultdict(set)
    for cell in results.cells + other.cells:
        swept[cell.setup, cell.first.workload].update(cell.swept)
    keyed = {}
    for cell in results.cells:
        if cell.first.kind == "defence" or (cell.first.kind == "baseline" and cell.baseline):
            names = sorted(swept[cell.setup, cell.first.workload])
            point = tuple((name, results.value_in(cell, name)) for name in names)
            keyed[cell.setup, cell.first.workload, point] = cell
    return keyed


def _change(old: CellResult, new: CellResult, threshold: float, tail: float) -> Change:
    if old.emulated != new.emulated:
        return Change(old, new, UNCLEAR, "only one of the runs was emulated")
    if old.first.headline != new.first.headline:
        return Change(old, new, UNCLEAR, "the runs measure different metrics")
    change = _protection(old, new) if old.efficacy else _cost(old, new, threshold, tail)
    # A defence can be what makes a tool hang or fail.
    for what, failed in (("proof", new.failed_proofs), ("workload", new.failed_workloads)):
        if failed:
            verdict = REGRESSION if change.verdict == REGRESSION else UNCLEAR
            remark = f"the {what} failed in {formats.count(failed, 'new trial')}"
            return replace(change, verdict=verdict, remark=remark)
    return change


def _cost(old: CellResult, new: CellResult, threshold: float, tail: float) -> Change:
    if not (old.ratio and new.ratio) or min(old.ratio.n, new.ratio.n) < 2:
        return Change(old, new, UNCLEAR, "each run needs two valid trials with a baseline")
    sign = -1 if old.first.higher_is_better else 1
    before, after = ([sign * math.log(ours / theirs) for ours, theirs in cell.paired] for cell in (old, new))
    change, limit = intervals.difference(after, before, tail), math.log1p(threshold)
    assert change.low is not None and change.high is not None
    if change.low > limit:
        return Change(old, new, REGRESSION, "", change.exp())
    if change.high <= limit:
        return Change(old, new, WITHIN, "improved" * (change.high < 0), change.exp())
    # Enough trials for the estimate, as it stands, to clear the threshold four times out of five.
    margin = (intervals.quantile(math.inf, tail) + intervals.quantile(math.inf, 0.2)) / max(
        abs(change.value - limit), 1e-9
    )
    needed = max(
        change.n + 2, math.ceil((intervals.variance(before) + intervals.variance(after)) * margin**2)
    )
    advice = f"try {needed} trials in each run" if needed <= 200 else "too noisy, or too near the threshold"
    return Change(old, new, UNCLEAR, advice, change.exp())


def _protection(old: CellResult, new: CellResult) -> Change:
    before, after = old.values("client", EFFICACY), new.values("client", EFFICACY)
    if not (before and after):
        return Change(old, new, UNCLEAR, "each run needs a valid trial")
    if max(after) < min(before):
        return Change(old, new, REGRESSION, "it stops fewer markers")
    return (
        Change(old, new, WITHIN)
        if min(after) >= min(before)
        else Change(old, new, UNCLEAR, "some trials stop fewer markers")
    )


def _name(cell: CellResult) -> str:
    return ", ".join(filter(None, [cell.label, cell.first.workload, formats.settings(cell.swept)]))


def _row(change: Change) -> Row:
    cells = {"old": change.old, "new": change.new}
    figures = {side: cell.value if cell.efficacy else cell.ratio for side, cell in cells.items() if cell}
    show = formats.share if change.old.efficacy else formats.times
    slowdown, text = change.slowdown, ""
    if slowdown and slowdown.low is not None and slowdown.high is not None:
        text = f"{slowdown.value - 1:+.1%} [{slowdown.low - 1:+.1%}, {slowdown.high - 1:+.1%}]"
    marked = max(filter(None, [change.new, change.old]), key=lambda cell: len(cell.marks))
    return about(
        marked,
        spread("old", figures["old"])
        | spread("new", figures.get("new"))
        | spread("slowdown", slowdown)
        | {"verdict": change.verdict, "remark": change.remark},
        {
            "Old": show(figures["old"]),
            "New": show(figures.get("new")),
            "Slowdown": text,
            "Verdict": change.verdict + (f": {change.remark}" if change.remark else ""),
        },
    )
