"""The closing table of a run, for 80 columns."""

from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tollgate_analysis import caveats, costs, formats
from tollgate_analysis.costs import Cost
from tollgate_analysis.report import Report

_NAME = 20  # the columns that a name may claim before it is folded
_SHORT_NAME = 12  # up to this, there is room for wider gaps
_PROOF_STYLES = {"proven": "green", "unproven": "yellow"}


def show(report: Report, console: Console) -> None:
    study, found = report.study, report.costs
    for (results, workload, emulated), rows in groupby(
        found, lambda cost: (cost.cell.set_name, cost.cell.first.workload, cost.cell.emulated)
    ):
        console.print(_table(", ".join(filter(None, [workload, "emulated" * emulated, results])), list(rows)))
        console.print()
    lines = [
        f"{caveats.where(cell)}: stopped {formats.percent(cell.value.value)} of the markers"
        for cell in study.cells
        if cell.efficacy and cell.value
    ]
    if any(cost.cell.ratio for cost in found):
        lines.append("Brackets hold 95% intervals. CPU is the whole testbed's, per GB or request.")
    lines += [f"Skipped {' '.join(part[:-1])}: {part[-1]}" for part in report.tables["skipped"].body]
    for line in lines + report.notes + caveats.of_trials(study) + report.caveats:
        console.print(Text(printable(line)))


def printable(text: str) -> str:
    """A tool's output in a reason must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _table(title: str, rows: list[Cost]) -> Table:
    names = max(len(word) for cost in rows for word in [cost.cell.name, *_name(cost).split()])
    table = Table(
        title=Text(printable(title), style="bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, int(names <= _SHORT_NAME), 0, 0),
        pad_edge=False,
    )
    table.add_column("", overflow="fold", width=min(_NAME, names))
    table.add_column(Text(printable(rows[0].cell.first.headline)), justify="right", no_wrap=True)
    table.add_column("ratio to none", overflow="fold")
    table.add_column("proof", no_wrap=True)
    table.add_column("CPU", justify="right", no_wrap=True)
    table.add_column("saturated", no_wrap=True)
    for cost in rows:
        cell, proof = cost.cell, costs.proof(cost.cell)
        table.add_row(
            Text(printable(_name(cost))),
            Text(printable(formats.amount(cell.value, cell.unit, interval=False))),
            Text("\n".join(map(printable, _ratio(cost)))),
            Text(proof.replace(" ", "\n"), style=_PROOF_STYLES.get(proof, "bold red")),
            formats.amount(*cost.cpu, interval=False),
            Text(printable(cost.saturated)),
        )
    return table


def _name(cost: Cost) -> str:
    cell = cost.cell
    # A long setting wraps at its equals sign, and never in the middle of its number.
    words = formats.settings(cell.swept).split()
    point = [word.replace("=", "= ", 1) if len(word) > _NAME else word for word in words]
    return " ".join(filter(None, [cell.name, "(emulated)" * cell.emulated, *point]))


def _ratio(cost: Cost) -> list[str]:
    cell = cost.cell
    lines = [formats.times(cell.ratio)] if cell.ratio else []
    if cell.ratio and cell.baseline and cell.baseline.first.platform != cell.first.platform:
        lines.append(f"of {cell.baseline.first.platform}")
    if cost.verdict not in (costs.WORSE, costs.BETTER):
        lines.append(cost.verdict)
    if cost.other_rules and (counts := costs.rules_of(cell)):
        lines.append(f"other rules: {counts.loaded:,}")
    if cost.stopped and cell.first.kind == "defence":
        lines.append(f"stops {formats.percent(cost.stopped.value)}")
    return lines
