"""report.html: one file that makes no request and runs no script."""

import base64
from collections import defaultdict
from dataclasses import dataclass

import jinja2

from tollgate_analysis import formats, protection, provenance
from tollgate_analysis.cells import CellResult
from tollgate_analysis.conditions import sharing_text
from tollgate_analysis.costs import Cost
from tollgate_analysis.report import Report


@dataclass(frozen=True)
class _Card:
    """One configuration on the first screen."""

    cells: list[CellResult]
    costs: list[Cost]  # one for each workload; of a sweep, the points with the lowest and the highest ratio

    @property
    def proof(self) -> str:
        return protection.status_text(*self.cells)

    @property
    def shown(self) -> str:
        return protection.summary(*self.cells)

    @property
    def facts(self) -> list[str]:
        valid = sum(len(cell.valid) for cell in self.cells)
        trials = formats.count(sum(len(cell.samples) for cell in self.cells), "trial")
        return list(filter(None, [protection.rule_counts(*self.cells), f"{valid} of {trials} valid"]))

    @property
    def warnings(self) -> list[str]:
        """The warnings that apply to all its workloads. The page lists the others above the cards."""
        first, *others = [protection.idle_rules(cell.rules) for cell in self.cells]
        idle = [warning for warning in first if all(warning in each for each in others)]
        return idle + (["other rules"] if any(cost.other_rules for cost in self.costs) else [])

    @property
    def baseline(self) -> str:
        return next((cell.baseline.label for cell in self.cells if cell.baseline), "baseline")

    @property
    def stopped(self) -> str:
        shares = (cell.value.value for cell in self.cells if cell.efficacy and cell.value)
        return formats.extremes(shares, formats.percent)


def html(report: Report, pictures: dict[str, bytes]) -> str:
    """`pictures` holds the SVG of each figure, by name."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tollgate_analysis"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    trials = (cell.first for cell in report.study.cells)
    return environment.get_template("report.html").render(
        report=report,
        cards=_cards(report),
        commands=list(dict.fromkeys(provenance.command(folder.run) for folder in report.study.folders)),
        placements=sorted({sharing_text(trial.placement) for trial in trials if trial.placement}),
        pictures={name: base64.b64encode(svg).decode() for name, svg in pictures.items()},
        formats=formats,
    )


def _cards(report: Report) -> list[_Card]:
    grouped: dict[tuple[str, str], list[CellResult]] = defaultdict(list)
    cells = report.subjects or report.study.cells
    if not report.study.view.configs:
        cells = sorted(
            cells, key=lambda cell: (cell.set_name, cell.emulated, "/" in cell.first.config, cell.name)
        )
    for cell in cells:
        grouped[cell.set_name, cell.name].append(cell)
    cost_of = {cost.cell: cost for cost in report.costs}
    cards = []
    for members in grouped.values():
        sweeps: dict[str, list[CellResult]] = defaultdict(list)
        for cell in members:
            if cell in cost_of:
                sweeps[cell.workload].append(cell)
        for points in sweeps.values():
            points.sort(key=lambda cell: cell.ratio.value if cell.ratio else 0)
        ends = dict.fromkeys(cell for points in sweeps.values() for cell in (points[0], points[-1]))
        cards.append(_Card(members, [cost_of[cell] for cell in ends]))
    return cards
