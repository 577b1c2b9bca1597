"""The Python API: results as DataFrames."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from tollgate_analysis import export, gate, study, tidy
from tollgate_analysis.report import Report
from tollgate_analysis.table import identity
from tollgate_analysis.view import View


class Results:
    """One or more results folders. The column `set` tells apart those that may not be pooled."""

    def __init__(self, *paths: str | Path) -> None:
        self._report = Report(study.load(paths, every_series=True))

    def select(
        self,
        configs: str | Sequence[str] = (),
        workloads: str | Sequence[str] = (),
        labels: Mapping[str, str] | None = None,
        against: str | None = None,
    ) -> "Results":
        """The same folders with only these configurations and workloads, in this order.

        `labels` renames configurations, workloads and swept parameters. With `against`, every ratio is taken
        to that configuration.
        """
        names = ([each] if isinstance(each, str) else list(each) for each in (configs, workloads))
        view = View(next(names), next(names), labels or {}, against)
        chosen = copy.copy(self)
        chosen._report = Report(study.of(self._report.study.folders, view))
        return chosen

    def costs(self) -> pd.DataFrame:
        """One row for each configuration, workload and sweep point: value, ratio, verdict and proof."""
        return self.table("costs")

    def table(self, name: str) -> pd.DataFrame:
        """A table of the report, by its name in tables/."""
        if name not in self._report.tables:
            raise KeyError(f"no table {name!r}; there are {', '.join(self._report.tables)}")
        return pd.DataFrame(self._report.tables[name].records)

    def measurements(self, *, invalid: bool = False) -> pd.DataFrame:
        """One row for each metric of each valid trial, as in results.csv. `invalid` adds the other trials."""
        rows = [
            (cell.set_name, *row)
            for cell in self._report.study.cells
            for row in tidy.rows(cell.samples if invalid else cell.valid)
        ]
        return pd.DataFrame(rows, columns=["set", *tidy.COLUMNS]).astype({"value": float})

    def series(self) -> pd.DataFrame:
        """One row for each sample of each valid trial's time series."""
        rows = [
            {**identity(cell), "trial": sample.trial.trial, "role": series.role, "metric": series.metric}
            | {"time": time, "value": value, "unit": series.unit}
            for cell in self._report.study.cells
            for sample in cell.valid
            for series in sample.trial.series
            for time, value in zip(series.times, series.values, strict=False)
        ]
        return pd.DataFrame(rows)

    def write(self, out: str | Path) -> None:
        """Writes report.html, figures/ and tables/ into `out`."""
        export.everything(self._report, Path(out))

    def save(self, name: str, file: str | Path) -> None:
        """Writes one figure as .pdf, .svg or .png, or one table as .tex, .md or .csv."""
        export.one(self._report, name, Path(file))


def compare(old: str | Path, new: str | Path, threshold: float = 0.05) -> pd.DataFrame:
    """The rows of `tollgate compare`."""
    return pd.DataFrame(gate.compare(old, new, threshold).table.records)


def compare_configs(path: str | Path, old: str, new: str, threshold: float = 0.05) -> pd.DataFrame:
    """The rows of `tollgate compare DIR --old CONFIG --new CONFIG`."""
    return pd.DataFrame(gate.compare_configs(path, old, new, threshold).table.records)
