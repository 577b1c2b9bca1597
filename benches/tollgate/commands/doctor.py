"""tollgate doctor."""

import sys
from pathlib import Path

import click

from tollgate.interface import options

COLOURS = {"ok": "green", "note": "yellow", "no": "red"}


@click.command("doctor")
@options.extensions
def command(extensions: tuple[Path, ...]) -> None:
    """Show what this host can do, and why not.

    The exit status is 1 if it can run nothing.
    """
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from tollgate.host import prerequisites
    from tollgate.interface import diagnosis

    if prerequisites.missing(prerequisites.NIX):
        platforms = [
            diagnosis.Finding("note", "unknown", "the catalogue cannot be read until Nix is installed")
        ]
    else:
        platforms = list(diagnosis.configurations(options.catalogue(extensions).all))
    sections = {
        "Host": list(diagnosis.basics()),
        "Platforms and their defences": platforms,
        "Metrics": list(diagnosis.metrics()),
        "Noise": list(diagnosis.noise()),
    }
    console = Console(markup=False, highlight=False)
    width = max(len(finding.subject) for findings in sections.values() for finding in findings)
    for title, findings in sections.items():
        table = Table.grid(padding=(0, 2))
        table.add_column(min_width=6)
        table.add_column(min_width=width)
        table.add_column(overflow="fold")
        for finding in findings:
            table.add_row(Text(f"  {finding.state}", COLOURS[finding.state]), finding.subject, finding.detail)
        console.print(title, style="bold")
        console.print(table)
    sys.exit(int(any(finding.state == "no" for finding in sections["Host"])))
