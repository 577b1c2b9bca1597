"""The gate's verdict, as Markdown for a pull request and as JSON."""

import json
from dataclasses import dataclass

from tollgate_analysis import costs, formats, hits, protection
from tollgate_analysis.cells import CellResult
from tollgate_analysis.conditions import Difference
from tollgate_analysis.gate.changes import REGRESSION, UNCLEAR, WITHIN, WORST_FIRST, Change
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import FORMAT
from tollgate_analysis.table import Row, Table, about, identity, interval_fields, markdown
from tollgate_analysis.tidy import Field

EXIT_CODES = {WITHIN: 0, REGRESSION: 1, UNCLEAR: 3}

MOST_HITS = 50  # in the Markdown, since a comment on a pull request has a limited length


@dataclass(frozen=True)
class Comparison:
    threshold: float
    changes: list[Change]
    unchecked: list[str]  # why it cannot pass, whatever the changes are
    unmatched: list[str]
    warnings: list[str]
    differences: list[Difference] | None  # None for two configurations of one run

    @property
    def verdict(self) -> str:
        verdicts = {change.verdict for change in self.changes}
        if self.unchecked or not verdicts:
            verdicts.add(UNCLEAR)
        return min(verdicts, key=WORST_FIRST.index)

    @property
    def table(self) -> Table:
        changes = sorted(self.changes, key=lambda change: WORST_FIRST.index(change.verdict))
        return Table("changes", "", "", [_row(change, self.differences is None) for change in changes])

    def as_markdown(self) -> str:
        alerts = ", with new alerts" if any(change.alerts_more for change in self.changes) else ""
        found = [(change.new, hit) for change in self.changes for hit in change.new_hits if change.new]
        found.sort(key=lambda each: not each[1].drops)
        new_hits = [f"{cell.where}: {hits.describe(hit)}" for cell, hit in found[:MOST_HITS]]
        if rest := len(found[MOST_HITS:]):
            new_hits.append(f"and {rest:,} more, which --json lists")
        parts = [
            f"### Tollgate: {self.verdict}{alerts} (threshold {self.threshold * 100:g}%)\n",
            _listed("Not checked", self.unchecked),
            self._changes(),
            _listed("New on the workload's traffic", new_hits),
            _listed("Warnings", self.warnings),
            _listed("Not compared", self.unmatched),
            self._differences(),
        ]
        return "\n".join(filter(None, parts))

    def _changes(self) -> str:
        if not self.changes:
            return ""
        sides = (
            "the two configurations' values"
            if self.differences is None
            else "ratios to each run's own baseline"
        )
        compared = sum(bool(change.old and change.new) for change in self.changes)
        return (
            f"{self.table.as_markdown()}\nOld and new are {sides}. Slowdown is the change in time per "
            f"unit of work; its bounds allow for {formats.count(compared, 'comparison')}.\n"
        )

    def _differences(self) -> str:
        if self.differences is None:
            return ""
        if not self.differences:
            return "Rules, versions, parameters and host are the same in both runs.\n"
        rows = [
            Row({}, {"What differed": each.what, "Old": each.first, "New": each.second})
            for each in self.differences
        ]
        return Table("", "", "", rows).as_markdown()

    def as_json(self) -> str:
        content = {
            "format": FORMAT,
            "verdict": self.verdict,
            "threshold": self.threshold,
            "not_checked": self.unchecked,
            "changes": self.table.records,
            "new_hits": [
                identity(change.new) | hit.model_dump()
                for change in self.changes
                for hit in change.new_hits
                if change.new
            ],
            "warnings": self.warnings,
            "not_compared": self.unmatched,
            "differences": [
                {"what": each.what, "old": each.first, "new": each.second} for each in self.differences or []
            ],
        }
        return json.dumps(content, indent=2, allow_nan=False)


def _listed(title: str, lines: list[str]) -> str:
    return f"{title}:\n\n" + "".join(f"- {markdown(line)}\n" for line in lines) if lines else ""


def _row(change: Change, one_run: bool) -> Row:
    sides = {"old": change.old, "new": change.new}
    data: dict[str, Field] = {}
    shown = {}
    for side, cell in sides.items():
        figure, text = _figure(cell, one_run) if cell else (None, "")
        data |= interval_fields(side, figure) | {f"{side}_proof": protection.status(cell) if cell else None}
        shown[side.capitalize()] = text
    proofs = dict.fromkeys(protection.status_text(cell) for cell in sides.values() if cell)
    subject = change.new or change.old
    assert subject
    return about(
        subject,
        data
        | interval_fields("slowdown", change.slowdown)
        | {"verdict": change.verdict, "remark": change.remark},
        shown
        | {
            "Slowdown": formats.change(change.slowdown),
            "Proof": ", now ".join(proofs),
            "Rules": protection.rule_counts(subject),
            "Verdict": change.verdict + (f": {change.remark}" if change.remark else ""),
        },
    )


def _figure(cell: CellResult, one_run: bool) -> tuple[Estimate | None, str]:
    if cell.efficacy:
        figure, text = cell.value, formats.share(cell.value)
    elif one_run:
        figure, text = cell.value, formats.amount(cell.value, cell.unit)
    else:
        figure, text = cell.ratio, formats.times(cell.ratio, costs.is_uncertain(cell.ratio))
    return figure, text
