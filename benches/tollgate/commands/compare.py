"""`tollgate compare`."""

import re
from pathlib import Path

import click


def _threshold(_context: click.Context, _parameter: click.Parameter, text: str) -> float:
    # A bare 0.05 or 5 could each mean either 5% or something a hundred times off.
    if not (match := re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+) ?%", text.strip())):
        raise click.BadParameter(f"{text!r} is not a percentage. Write it like 5% or 2.5%.")
    return float(match[1]) / 100


@click.command("compare")
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option(
    "--threshold",
    default="5%",
    show_default=True,
    metavar="PERCENT",
    callback=_threshold,
    help="The slowdown that is still acceptable.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of Markdown.")
def command(old: Path, new: Path, threshold: float, as_json: bool) -> None:
    """Tell whether a cost changed between two runs.

    Exits 0 within the threshold, 1 on a regression, and 3 if the data cannot tell.
    """
    from tollgate_analysis import gate

    comparison = gate.compare(old, new, threshold)
    click.echo(comparison.as_json() if as_json else comparison.as_markdown().rstrip())
    click.get_current_context().exit(gate.EXIT_CODES[comparison.verdict])
