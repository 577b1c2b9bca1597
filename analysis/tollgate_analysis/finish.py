"""What ends every run, also one that was interrupted or has no valid trial."""

from pathlib import Path

from rich.console import Console

from tollgate_analysis import export, repetition, study, terminal
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.report import Report


def finish(path: str | Path) -> None:
    """Prints the closing table, and writes results.csv and report.html into the results folder."""
    stored = study.read(path)
    report = Report(study.of([stored]))
    try:
        terminal.show(report, console := Console())
        if isinstance(original := stored.run.request.get("repeats"), str):
            _hold_against(original, report.study, console)
    finally:  # write the files even if stdout is a closed pipe
        export.results_csv(stored.path)
        export.page_only(report, stored.path)


def _hold_against(original: str, repeat: study.Study, console: Console) -> None:
    try:
        repetition.show(study.of([study.read(original)]), repeat, console)
    except ResultsError as error:  # it may have moved since the repeat began
        terminal.say(console, f"Not held against the original: {error}", "yellow")
