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
@click.argument("folders", metavar="OLD NEW | DIR", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--old", metavar="CONFIG", help="With one DIR: the configuration to compare with.")
@click.option("--new", metavar="CONFIG", help="With one DIR: the configuration to judge.")
@click.option(
    "--threshold",
    default="5%",
    show_default=True,
    metavar="PERCENT",
    callback=_threshold,
    help="The slowdown that is still acceptable.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of Markdown.")
def command(
    folders: tuple[Path, ...], old: str | None, new: str | None, threshold: float, as_json: bool
) -> None:
    """Tell whether a cost changed between two runs, or between two configurations of one run.

    A run is a results folder, or a folder that holds all of its shards. Exits 0 within the threshold, 1 on a
    regression or newly dropped good traffic, and 3 if the data cannot tell.
    """
    from tollgate_analysis import gate

    if len(folders) == 2 and old is None and new is None:
        comparison = gate.compare(folders[0], folders[1], threshold)
    elif len(folders) == 1 and old and new:
        comparison = gate.compare_configs(folders[0], old, new, threshold)
    else:
        raise click.UsageError("name two runs, or one run with both --old CONFIG and --new CONFIG.")
    click.echo(comparison.as_json() if as_json else comparison.as_markdown().rstrip())
    click.get_current_context().exit(gate.EXIT_CODES[comparison.verdict])
