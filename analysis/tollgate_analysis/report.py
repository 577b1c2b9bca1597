"""Everything that a report says, before it takes the form of a page, files or JSON."""

from functools import cached_property

from tollgate_analysis import (
    answer,
    breakdown,
    caveats,
    claims,
    completeness,
    costs,
    efficacy,
    hits,
    protection,
    provenance,
)
from tollgate_analysis.figures import bars, curves
from tollgate_analysis.figures.shapes import Figure
from tollgate_analysis.study import Study
from tollgate_analysis.table import Table


class Report:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.costs = costs.costs(study)
        self.gaps = completeness.gaps(study.folders)
        self.caveats = caveats.of_runs(study)
        self.notes = caveats.of_cells(self.costs)
        self.subjects = [cell for cell in study.cells if cell.has_cost]
        self.answer = answer.sentences(self.costs, self.subjects)
        self.skipped = provenance.skipped(study)

    @cached_property
    def tables(self) -> dict[str, Table]:
        tables = [
            costs.table(self.costs),
            protection.table(self.study),
            hits.table(self.study),
            breakdown.split(self.study),
            breakdown.chains(self.study),
            efficacy.table(self.study),
            provenance.invalid(self.study),
            self.skipped,
            claims.table(self.study),
            provenance.table(self.study),
        ]
        return {table.name: table for table in tables}

    @cached_property
    def figures(self) -> dict[str, list[Figure]]:
        """By section of the page."""
        return {
            "cost": [bars.cost(self.study, self.costs)],
            "cpu": [bars.added_cpu(self.study, self.costs)],
            "paper": bars.counterparts(self.study),
            "sweeps": curves.sweeps(self.study),
            "series": curves.time_series(self.study),
            "latency": curves.latencies(self.study),
        }

    @property
    def drawable(self) -> list[Figure]:
        return [figure for section in self.figures.values() for figure in section if figure.panels]
