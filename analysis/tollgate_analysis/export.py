"""Writes a report's files."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import quote

from tollgate_analysis import page, tidy
from tollgate_analysis.cells import Sample
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.folder import Folder
from tollgate_analysis.records import FORMAT
from tollgate_analysis.report import Report


def results_csv(folder: Folder) -> None:
    rows = tidy.rows(Sample(trial, 0) for trial in folder.trials)
    _write(folder.path / "results.csv", tidy.as_csv(tidy.COLUMNS, rows))


def page_only(report: Report, out: Path) -> None:
    _page(report, _draw(report, ["svg"], workers=1), out)


def everything(report: Report, out: Path, workers: int = 1) -> None:
    """Several workers are processes, which a caller that has threads should not start."""
    drawn = _draw(report, ["svg", "pdf", "png"], workers)
    _page(report, drawn, out)
    for name, files in drawn.items():
        for kind, content in files.items():
            _write(out / "figures" / f"{quote(name, safe='+')}.{kind}", content)
    for name, table in report.tables.items():
        if table.rows:
            for kind, text in (
                ("csv", table.as_csv()),
                ("md", table.as_markdown()),
                ("tex", table.as_latex()),
            ):
                _write(out / "tables" / f"{name}.{kind}", text)


def as_json(report: Report) -> str:
    tables = {name: table.records for name, table in report.tables.items()}
    return json.dumps(
        {
            "format": FORMAT,
            "answer": " ".join(report.answer),
            "finished": not report.gaps,
            "caveats": report.gaps + report.caveats,
            "warnings": report.notes,
            **tables,
        },
        indent=2,
        allow_nan=False,
    )


def _draw(report: Report, kinds: Sequence[str], workers: int) -> dict[str, dict[str, bytes]]:
    from tollgate_analysis.figures import painting  # matplotlib is slow to load, and JSON does without it

    figures, render = report.drawable, partial(painting.render, kinds=kinds)
    if workers > 1:
        with ProcessPoolExecutor(workers) as pool:
            files = list(pool.map(render, figures))
    else:
        files = list(map(render, figures))
    return {figure.name: each for figure, each in zip(figures, files, strict=True)}


def _page(report: Report, drawn: dict[str, dict[str, bytes]], out: Path) -> None:
    _write(out / "report.html", page.html(report, {name: files["svg"] for name, files in drawn.items()}))


def _write(file: Path, content: str | bytes) -> None:
    """Whole or not at all, so that a full disk leaves the last report in place."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ResultsError(
            f"cannot write {file}: {error.strerror}.\n"
            "  Write the report elsewhere with `tollgate report --out DIR`."
        ) from error
