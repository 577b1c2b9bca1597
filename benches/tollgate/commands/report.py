"""`tollgate report`."""

import os
from pathlib import Path

import click

MOST_WORKERS = 8  # each holds its own copy of matplotlib's caches


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. By default the results folder, or ./report for several.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print every table as JSON. Writes files only with --out."
)
def command(folders: tuple[Path, ...], out: Path | None, as_json: bool) -> None:
    """Write report.html, figures and tables from stored results."""
    from rich.console import Console

    from tollgate_analysis import export, study, terminal
    from tollgate_analysis.report import Report

    report = Report(study.load(folders))
    if as_json:
        click.echo(export.as_json(report))
        if out is None:
            return
    else:
        terminal.show(report, Console())
    if out is None and len(folders) == 1:
        out = folders[0]
        export.results_csv(report.study.folders[0])  # a killed run has not written it
    out = out or Path("report")
    export.everything(report, out, workers=min(os.cpu_count() or 1, MOST_WORKERS))
    click.echo(f"Wrote {out / 'report.html'}, with figures/ and tables/ beside it.", err=as_json)
