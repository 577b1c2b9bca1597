"""Everything that a report says, before it takes the form of a page, files or JSON."""

from functools import cached_property

from tollgate_analysis import breakdown, caveats, claims, costs, efficacy, provenance
from tollgate_analysis.figures import bars, curves
from tollgate_analysis.figures.shapes import Figure
from tollgate_analysis.study import Study
from tollgate_analysis.table import Table


class Report:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.costs = costs.costs(study)
        self.caveats = caveats.of_runs(study)
        self.notes = caveats.of_cells(self.costs)

    @cached_property
    def tables(self) -> dict[str, Table]:
        tables = [
            costs.table(self.costs),
            breakdown.split(self.study),
            breakdown.chains(self.study),
            efficacy.table(self.study),
            provenance.invalid(self.study),
            provenance.skipped(self.study),
            claims.table(self.study),
            provenance.table(self.study),
        ]
        return {table.name: table for table in tables}

    @cached_property
    def figures(self) -> dict[str, list[Figure]]:
        """By section of the page."""
        return {
            "cost": [bars.cost(self.study, self.costs)],
            "paper": bars.counterparts(self.study),
            "sweeps": curves.sweeps(self.study),
            "series": curves.time_series(self.study),
            "latency": curves.latencies(self.study),
        }

    @property
    def drawable(self) -> list[Figure]:
        return [figure for section in self.figures.values() for figure in section if figure.panels]
