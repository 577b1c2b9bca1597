"""Ways to ask the analysis about simulated trials."""

from pathlib import Path

from analysis import simulation
from tollgate_analysis import study
from tollgate_analysis.folder import Folder
from tollgate_analysis.report import Report


def folder(trials, **run):
    return Folder(Path("results"), simulation.run(trials, **run), trials, torn=False)


def report(trials, **run):
    return Report(study.of([folder(trials, **run)]))


def row(report, table, **where):
    (found,) = [each for each in report.tables[table].records if where.items() <= each.items()]
    return found


def changed(trials, where, **fields):
    """The trials, with other fields in those that match `where`."""
    return [
        trial.model_copy(update=fields) if all(getattr(trial, key) == where[key] for key in where) else trial
        for trial in trials
    ]
