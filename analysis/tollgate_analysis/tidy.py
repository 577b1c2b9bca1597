"""Every measured value, one a row: results.csv."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from tollgate_analysis import formats
from tollgate_analysis.cells import Sample

Field = str | int | float | bool | None

COLUMNS = (
    *("config", "platform", "defence", "workload", "params", "trial", "valid"),
    *("role", "metric", "value", "unit", "missing_reason"),
)


def rows(samples: Iterable[Sample]) -> Iterator[tuple[Field, ...]]:
    for sample in samples:
        trial = sample.trial
        marks = {mark: trial.proof.status == mark for mark in ("unproven", "bypassed", "probed")}
        marks["emulated"] = trial.accelerator == "tcg"
        params = formats.settings(trial.params | {mark: True for mark in marks if marks[mark]}, ";")
        start = (
            trial.config,
            trial.platform,
            trial.defence,
            trial.workload,
            params,
            trial.trial,
            not sample.fault,
        )
        if ("client", trial.headline) not in sample.metrics:
            yield (*start, "client", trial.headline, None, "", sample.fault)
        for metric in trial.metrics:
            yield (*start, metric.role, metric.metric, metric.value, metric.unit, metric.missing_reason)


def write_csv(file: TextIO, columns: Sequence[str], body: Iterable[Iterable[Field]]) -> None:
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows(map(_inert, row) for row in body)


def _inert(field: Field) -> Field:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads it."""
    if isinstance(field, str):
        return f"'{field}" if field.lstrip().startswith(("=", "+", "-", "@")) else field
    return formats.plain(field) if isinstance(field, bool) else field
