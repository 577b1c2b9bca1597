"""What ends every run, also one that was interrupted or has no valid trial."""

from pathlib import Path

from rich.console import Console

from tollgate_analysis import export, study, terminal
from tollgate_analysis.report import Report


def finish(path: str | Path) -> None:
    """Prints the closing table, and writes results.csv and report.html into the results folder."""
    stored = study.read(path)
    report = Report(study.of([stored]))
    try:
        terminal.show(report, Console())
    finally:  # a closed pipe must not cost the files
        export.results_csv(stored.path)
        export.page_only(report, stored.path)
