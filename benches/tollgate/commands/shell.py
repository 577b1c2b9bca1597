"""tollgate shell."""

import sys
from pathlib import Path
from typing import Literal

import click

from tollgate.interface import options


@click.command("shell")
@click.argument("config")
@click.argument("role", type=click.Choice(["client", "security", "server"]))
@click.argument("words", nargs=-1, metavar="[-- COMMAND...]")
@click.option(
    "--workload", metavar="NAME", help="Start this workload's server, and show its client's command."
)
@options.rules
@options.variables
@options.settings
@options.extensions
@click.option("--inventory", type=options.FILE, help="The hosts and interfaces of the platform ssh.")
def command(
    config: str,
    role: Literal["client", "security", "server"],
    words: tuple[str, ...],
    workload: str | None,
    rules: tuple[Path, ...],
    variables: tuple[str, ...],
    settings: tuple[str, ...],
    extensions: tuple[Path, ...],
    inventory: Path | None,
) -> None:
    """Boot CONFIG with its defence running, and open a shell in ROLE, or run COMMAND there."""
    from tollgate.catalogue import params
    from tollgate.kits import kit
    from tollgate.model.request import PROFILES, Request
    from tollgate.planning.rules.variables import parse as parse_variables
    from tollgate.planning.selection import Selection
    from tollgate.run import shell

    catalogue, profile = options.catalogue(extensions), PROFILES["standard"]
    request = Request(
        configs=[config],
        workloads=[workload or profile.workloads[0]],
        suite=None,
        profile="standard",
        trials=1,
        duration=profile.duration,
        warmup=profile.warmup,
        settings=params.parse(catalogue.params, settings),
        rules=list(dict.fromkeys(rules)),
        variables=parse_variables(variables),
        extensions=list(dict.fromkeys(extensions)),
        seed=0,
        inventory=inventory,
    )
    given = kit.given()
    selection = Selection(catalogue, request, given.settings if given else {})
    sys.exit(shell.enter(selection, role, words, serve=workload is not None))
