"""Writes a report's files."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote

from tollgate_analysis import folder, latex, page, tidy
from tollgate_analysis.cells import Sample
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.records import FORMAT
from tollgate_analysis.report import Report

FIGURE_KINDS = ("svg", "pdf", "png")


def results_csv(path: Path) -> None:
    """Reads the trials again, one at a time, so that it never holds them all."""
    rows = tidy.rows(Sample(trial, 0) for trial in folder.each_trial(path))
    with _writing(path / "results.csv") as draft, draft.open("w", encoding="utf-8", newline="") as file:
        tidy.write_csv(file, tidy.COLUMNS, rows)


def page_only(report: Report, out: Path) -> None:
    _page(report, _draw(report, ["svg"], workers=1), out)


def everything(report: Report, out: Path, workers: int = 1) -> None:
    """Writes all the files. `workers` above 1 starts processes, which is unsafe in a threaded caller."""
    drawn = _draw(report, FIGURE_KINDS, workers)
    _page(report, drawn, out)
    for name, files in drawn.items():
        for kind, content in files.items():
            _write(out / "figures" / f"{quote(name, safe='+')}.{kind}", content)
    for name, text in _tables(report).items():
        _write(out / "tables" / name, text)


def one(report: Report, name: str, file: Path) -> None:
    """One figure or table, in the format that the file's suffix names."""
    kind = file.suffix.removeprefix(".")
    choices: Iterable[str]
    if kind in FIGURE_KINDS:
        from tollgate_analysis.figures import painting

        choices = figures = {figure.name: figure for figure in report.drawable}
        content: str | bytes | None = (
            painting.render(figures[name], [kind])[kind] if name in figures else None
        )
    elif kind in ("csv", "md", "tex"):
        tables = _tables(report)
        choices = [Path(each).stem for each in tables if each.endswith(file.suffix)]
        content = tables.get(f"{name}.{kind}")
    else:
        raise ResultsError(f"cannot write {file}: end its name in .pdf, .svg, .png, .tex, .md or .csv.")
    if content is None:
        raise ResultsError(
            f"these results have no {name!r} to write as .{kind}. They have {', '.join(choices)}."
        )
    _write(file, content)


def _tables(report: Report) -> dict[str, str]:
    files: dict[str, str] = {}
    for name, table in report.tables.items():
        if table.rows:
            files |= {f"{name}.csv": table.as_csv(), f"{name}.md": table.as_markdown()}
            typeset = latex.files(table, report.gaps + report.caveats)
            files |= {f"{part}.tex": text for part, text in typeset.items()}
    return files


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
    with _writing(file) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def _writing(file: Path) -> Iterator[Path]:
    """Yields a draft that replaces the file once it is whole, so a full disk leaves the last one in place."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ResultsError(
            f"cannot write {file}: {error.strerror}.\n"
            "  Write the report elsewhere with `tollgate report --out DIR`."
        ) from error
