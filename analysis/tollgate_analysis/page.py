"""report.html: one file that makes no request and runs no script."""

import base64
from collections import defaultdict
from dataclasses import dataclass

import jinja2

from tollgate_analysis import costs, formats
from tollgate_analysis.cells import CellResult
from tollgate_analysis.costs import Cost
from tollgate_analysis.report import Report


@dataclass(frozen=True)
class _Card:
    """One configuration on the first screen."""

    cells: list[CellResult]
    workloads: list[list[Cost]]  # the points of each workload's sweep, from the lowest ratio to the highest

    @property
    def proof(self) -> str:
        return costs.proof(*self.cells)

    @property
    def facts(self) -> list[str]:
        cell = self.cells[0]
        valid, trials = (
            sum(len(cell.valid) for cell in self.cells),
            sum(len(cell.samples) for cell in self.cells),
        )
        kinds = dict.fromkeys(sample.trial.proof.kind for cell in self.cells for sample in cell.valid)
        facts = [f"{valid} of {formats.count(trials, 'trial')} valid"]
        facts += [f"proof: {', '.join(kinds)}"] * (self.proof == "proven")
        if cell.baseline:
            facts.append(f"against {cell.baseline.setup}")
        every = [cost for points in self.workloads for cost in points]
        if loaded := sorted({counts.loaded for cost in every if (counts := costs.rules_of(cost.cell))}):
            facts.append(f"{loaded[0]:,} to " * (len(loaded) > 1) + formats.count(loaded[-1], "rule"))
        return facts

    @property
    def warnings(self) -> list[str]:
        differing = (cost.rules_differ for points in self.workloads for cost in points)
        return list(dict.fromkeys(filter(None, differing)))

    @property
    def stopped(self) -> str:
        shares = sorted(cell.value.value for cell in self.cells if cell.efficacy and cell.value)
        return " to ".join(dict.fromkeys(map(formats.percent, shares[:1] + shares[-1:])))


def html(report: Report, pictures: dict[str, bytes]) -> str:
    """`pictures` holds the SVG of each figure, by name."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tollgate_analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    encoded = {name: base64.b64encode(svg).decode() for name, svg in pictures.items()}
    return environment.get_template("report.html").render(
        report=report, cards=_cards(report), pictures=encoded, formats=formats
    )


def _cards(report: Report) -> list[_Card]:
    cells = report.study.cells
    subjects = [
        cell
        for cell in cells
        if cell.first.kind == "defence" or (cell.first.kind == "baseline" and cell.baseline)
    ]
    grouped: dict[tuple[str, bool, bool, str], list[CellResult]] = defaultdict(list)
    for cell in subjects or cells:
        grouped[cell.set_name, cell.emulated, "/" in cell.first.config, cell.name].append(cell)
    cost_of = {cost.cell: cost for cost in report.costs}
    cards = []
    for _, members in sorted(grouped.items()):
        workloads: dict[str, list[Cost]] = defaultdict(list)
        for cell in sorted(members, key=lambda cell: cell.ratio.value if cell.ratio else 0):
            if cell in cost_of:
                workloads[cell.first.workload].append(cost_of[cell])
        cards.append(_Card(members, [points for _, points in sorted(workloads.items())]))
    return cards
