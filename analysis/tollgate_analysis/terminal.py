"""The closing table of a run, for 80 columns."""

import textwrap
from collections import defaultdict
from itertools import groupby

from rich.console import Console
from rich.text import Text
from tabulate import tabulate

from tollgate_analysis import caveats, costs, formats, hits, protection
from tollgate_analysis.costs import Cost
from tollgate_analysis.report import Report

WIDTH = 80
_GAP = 2  # between columns


def show(report: Report, console: Console) -> None:
    study, found = report.study, report.costs
    if warnings := report.gaps + report.caveats + report.notes:
        for line in warnings:
            say(console, line, "yellow")
        console.print()
    for _, rows in groupby(found, lambda cost: (cost.cell.set_name, cost.cell.workload, cost.cell.emulated)):
        _table(console, list(rows))
        console.print()
    for cell in study.cells:
        if cell.efficacy and cell.value:
            say(console, f"{cell.where}: stopped {formats.percent(cell.value.value)} of the markers")
        if cell.efficacy:
            for line in hits.lines(cell):
                say(console, f"{cell.where}: {line}", "yellow")
    if any(cost.cell.ratio for cost in found):
        uncertain = (
            f"; {formats.ABOUT} marks an uncertain ratio" if any(cost.uncertain for cost in found) else ""
        )
        say(console, f"Intervals are 95%{uncertain}. +CPU is the whole testbed's.", "dim")
    for part in report.skipped.body:
        say(console, f"Skipped {' '.join(part[:-1])}: {part[-1]}")
    for line in caveats.of_trials(study):
        say(console, line)


def say(console: Console, text: str, style: str = "", indent: int = 0) -> None:
    """Wraps at spaces only, so that no name or path is cut in two."""
    wrapper = textwrap.TextWrapper(
        console.width, " " * indent, " " * (indent + 2), break_long_words=False, break_on_hyphens=False
    )
    console.print(Text(wrapper.fill(formats.printable(text)), style=style), soft_wrap=True)


def _table(console: Console, rows: list[Cost]) -> None:
    first = rows[0].cell
    say(
        console,
        ", ".join(filter(None, [first.workload, "emulated" if first.emulated else "", first.set_name])),
        "bold",
    )
    heading, *figures = _figures(rows)
    names = list(map(_name, rows))
    room = min(console.width, WIDTH) - max(map(len, [heading, *figures])) - _GAP
    width = max((len(name) for name in names if len(name) <= room), default=0) + _GAP
    console.print(Text(" " * width + heading, style="dim"), soft_wrap=True)
    for cost, name, line in zip(rows, names, figures, strict=True):
        if len(name) > room:  # it gets a line of its own, so that it is never cut in two
            say(console, name)
            name = ""
        text = Text(name.ljust(width) + line)
        proof = protection.status_text(cost.cell)
        style = "green" if proof == "proven" else "bold red" if cost.cell.failed_proofs else "yellow"
        text.stylize(style, len(text) - len(proof))
        if cost.uncertain:
            text.highlight_words([cost.ratio_text], "dim")
        console.print(text, soft_wrap=True)
        for remark in _remarks(cost):
            say(console, remark, "dim", indent=4)
        for hit in hits.lines(cost.cell):
            say(console, hit, "yellow", indent=4)
    saturated: dict[str, dict[str, None]] = defaultdict(dict)
    for cost in rows:
        # The points of a sweep are named only if they differ.
        alike = all(each.saturated == cost.saturated for each in rows if each.cell.name == cost.cell.name)
        if cost.saturated:
            saturated[cost.saturated][cost.cell.name if alike else _name(cost)] = None
    if len({cost.saturated for cost in rows}) == 1 and saturated:
        say(console, f"Saturated: {rows[0].saturated}", "dim")
    elif saturated:
        roles = (f"{role} ({', '.join(names)})" for role, names in saturated.items())
        say(console, f"Saturated: {'; '.join(roles)}", "dim")


def _name(cost: Cost) -> str:
    return formats.printable(" ".join(filter(None, [cost.cell.name, cost.cell.point])))


def _figures(rows: list[Cost]) -> list[str]:
    """The heading and a line for each row, without the names."""
    largest = max(rows, key=lambda cost: abs(cost.added_cpu.value) if cost.added_cpu else -1)
    divisor, unit = formats.scale(largest.added_cpu.value if largest.added_cpu else 0, largest.cpu_unit)
    body = [
        [
            formats.amount(cost.cell.value, cost.cell.unit, interval=False),
            cost.ratio_text or ("baseline" if cost.verdict == "baseline" else ""),
            formats.with_margin(cost.added_cpu, divisor),
            protection.status_text(cost.cell),
        ]
        for cost in rows
    ]
    heading = [
        formats.metric(rows[0].cell.first.headline),
        "ratio",
        f"+CPU {unit}" if largest.added_cpu else "",
        "proof",
    ]
    cells = [list(map(formats.printable, line)) for line in [heading, *body]]
    return tabulate(
        cells, tablefmt="plain", disable_numparse=True, colalign=("right", "left", "left", "left")
    ).splitlines()


def _remarks(cost: Cost) -> list[str]:
    cell = cost.cell
    remarks = [
        f"ratio to {cell.unusual_baseline}" if cell.unusual_baseline else "",
        "" if cost.verdict in (costs.WORSE, costs.BETTER, "baseline") else cost.verdict,
        cost.load,
        protection.rule_counts(cell),
        f"stops {formats.percent(cost.stopped.value)}"
        if cost.stopped and cell.first.kind == "defence"
        else "",
    ]
    return list(filter(None, remarks))
