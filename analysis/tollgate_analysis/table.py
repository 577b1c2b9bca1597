"""A table whose rows hold both numbers, for programs, and formatted text, for people."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tabulate import tabulate

from tollgate_analysis import formats, tidy
from tollgate_analysis.cells import CellResult
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.tidy import Field


@dataclass(frozen=True)
class Row:
    data: dict[str, Field]
    shown: dict[str, str]
    cell: CellResult | None = None
    warnings: Sequence[str] = ()
    folded: bool = False  # the page hides it until the reader asks


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    note: str
    rows: list[Row]
    fold: str = ""  # the line that stands for the folded rows

    def unfolded(self) -> "Table":
        return replace(self, rows=[row for row in self.rows if not row.folded])

    def folded(self) -> "Table":
        return replace(self, rows=[row for row in self.rows if row.folded])

    @property
    def headers(self) -> list[str]:
        """The columns that have something to show."""
        names = dict.fromkeys(name for row in self.rows for name in row.shown)
        return [name for name in names if any(row.shown.get(name) for row in self.rows)]

    @property
    def body(self) -> list[list[str]]:
        headers = self.headers
        return [[formats.one_line(row.shown.get(name, "")) for name in headers] for row in self.rows]

    @property
    def records(self) -> list[dict[str, Field]]:
        return [row.data for row in self.rows]

    def as_csv(self) -> str:
        columns = list(dict.fromkeys(name for record in self.records for name in record))
        tidy.write_csv(text := io.StringIO(), columns, (map(record.get, columns) for record in self.records))
        return text.getvalue()

    def as_markdown(self) -> str:
        heading, *body = [list(map(markdown, line)) for line in [self.headers, *self.body]]
        return tabulate(body, heading, tablefmt="github", disable_numparse=True) + "\n"


def markdown(text: str) -> str:
    # An underscore inside a word, and a bracket that opens no link, are plain text already.
    return re.sub(r"[\\`*<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]", r"\\\g<0>", formats.one_line(text))


def identity(cell: CellResult) -> dict[str, Field]:
    trial = cell.first
    return {
        "set": cell.set_name,
        "config": trial.config,
        "platform": trial.platform,
        "defence": trial.defence,
        "workload": trial.workload,
        "params": formats.settings(trial.params, ";"),
        "cell": trial.cell,
        "emulated": cell.emulated,
        **{mark: mark in cell.marks for mark in ("unproven", "bypassed", "probed")},
    }


def about(
    cell: CellResult, data: dict[str, Field], shown: dict[str, str], warnings: Sequence[str] = ()
) -> Row:
    """A row led by what identifies its cell, marks included."""
    heading = {
        "Set": cell.set_name,
        "Workload": cell.workload,
        "Configuration": cell.label,
        "Sweep": cell.point,
    }
    return Row(identity(cell) | data, heading | shown, cell, warnings)


def interval_fields(name: str, estimate: Estimate | None) -> dict[str, Field]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
