"""tollgate list."""

from collections.abc import Mapping
from pathlib import Path

import click

from tollgate.errors import unknown
from tollgate.interface import completion, options


def _section(title: str, rows: Mapping[str, str]) -> str:
    formatter = click.HelpFormatter(max_width=120)
    with formatter.section(title):
        formatter.write_dl(list(rows.items()), col_max=32)
    return formatter.getvalue()


@click.command("list")
@click.argument("name", required=False, shell_complete=completion.owners)
@options.extensions
def command(name: str | None, extensions: tuple[Path, ...]) -> None:
    """Show what exists, or the parameters of NAME."""
    from tollgate.catalogue import nix
    from tollgate.host import prerequisites

    if name is not None:
        catalogue = options.catalogue(extensions)
        if name not in catalogue.params:
            raise unknown("defence, workload or group of settings", name, catalogue.params)
        rows = {}
        for key, param in catalogue.params[name].items():
            default = getattr(param.default, "file", param.follows or param.default)
            shown = (
                ""
                if default is None
                else f"={str(default).lower() if isinstance(default, bool) else default}"
            )
            choices = f" One of {', '.join(map(str, param.choices))}." if param.choices else ""
            rows[f"{name}.{key}{shown}"] = param.description + choices
        click.echo(
            _section("Parameters, with their defaults", rows) if rows else f"{name} has no parameters.\n",
            nl=False,
        )
        return

    prerequisites.install(prerequisites.NIX)
    # Validation takes longer than the rest of this command, and only the user's files need it.
    known = options.catalogue(extensions).all.model_dump() if extensions else nix.outline()
    sections = [_section("Configurations", known["configurations"])]
    for title in ("platforms", "defences", "workloads", "suites", "settings"):
        rows = {key: entry.get("description", "") for key, entry in known[title].items()}
        sections.append(_section(title.capitalize(), rows))
    click.echo("\n".join(sections) + "\n`tollgate list NAME` shows the parameters that --set takes.")
