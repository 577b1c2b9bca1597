"""Ways to ask the analysis about simulated trials."""

import io
from pathlib import Path

from rich.console import Console

from analysis import simulation
from tollgate_analysis import study, terminal
from tollgate_analysis.folder import Folder
from tollgate_analysis.report import Report


def folder(trials, **run):
    return Folder(Path("results"), simulation.run(trials, **run), trials, torn=False)


def report(trials, view=None, **run):
    return Report(study.of([folder(trials, **run)], view))


def printed(report):
    """The closing table, on a terminal of 80 columns."""
    terminal.show(report, Console(file=(text := io.StringIO()), width=80))
    return text.getvalue()


def row(report, table, **where):
    (found,) = [each for each in report.tables[table].records if where.items() <= each.items()]
    return found


def changed(trials, where, **fields):
    """The trials, with other fields in those that match `where`."""
    return [
        trial.model_copy(update=fields) if all(getattr(trial, key) == where[key] for key in where) else trial
        for trial in trials
    ]
