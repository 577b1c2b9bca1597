"""`tollgate report`."""

import os
from pathlib import Path

import click

MOST_WORKERS = 8  # each holds its own copy of matplotlib's caches


def _names(_context: click.Context, _parameter: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(name.strip() for names in lists for name in names.split(",") if name.strip()))


def _labels(_context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    labels = {}
    for text in texts:
        name, equals, label = text.partition("=")
        if not equals:
            raise click.BadParameter(f"{text!r} has no '='. Write it like b2='Suricata 8'.")
        labels[name.strip()] = label.strip()
    return labels


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write. By default the results folder, or ./report for several folders or a selection.",
)
@click.option(
    "--config", "configs", multiple=True, metavar="A,B", callback=_names, help="Show these, in this order."
)
@click.option(
    "--workload",
    "workloads",
    multiple=True,
    metavar="A,B",
    callback=_names,
    help="Show these, in this order.",
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="NAME=TEXT",
    callback=_labels,
    help="What to call a configuration, a workload or a swept NAME.PARAM.",
)
@click.option("--against", metavar="CONFIG", help="Take every ratio to this configuration.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print every table as JSON. Writes files only with --out."
)
def command(
    folders: tuple[Path, ...],
    out: Path | None,
    configs: list[str],
    workloads: list[str],
    labels: dict[str, str],
    against: str | None,
    as_json: bool,
) -> None:
    """Write report.html, figures and tables from stored results."""
    from rich.console import Console

    from tollgate_analysis import export, study, terminal
    from tollgate_analysis.report import Report
    from tollgate_analysis.view import View

    report = Report(study.load(folders, View(configs, workloads, labels, against)))
    if as_json and out is None:
        click.echo(export.as_json(report))
        return
    # A partial or relabelled report must not replace the full one in the results folder.
    in_place = out is None and len(folders) == 1 and not (configs or workloads or labels or against)
    out = folders[0] if in_place else out or Path("report")
    try:
        if as_json:
            click.echo(export.as_json(report))
        else:
            terminal.show(report, Console())
    finally:  # write the files even if stdout is a closed pipe
        if in_place:
            export.results_csv(out)  # a killed run has not written it
        export.everything(report, out, workers=min(os.cpu_count() or 1, MOST_WORKERS))
    click.echo(f"Wrote {out / 'report.html'}, with figures/ and tables/ beside it.", err=as_json)
