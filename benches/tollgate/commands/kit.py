"""tollgate kit."""

from pathlib import Path

import click

from tollgate.interface import options


@click.command("kit")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.extensions
def command(names: tuple[str, ...], extensions: tuple[Path, ...]) -> None:
    """Build the kit ahead of a run, and print its manifest.

    A NAME is a defence, workload or platform that enters the kit only when it is asked for.
    """
    from tollgate.errors import unknown
    from tollgate.host import prerequisites
    from tollgate.kits import kit

    known = options.catalogue(extensions).all
    entries = {*known.defences, *known.workloads, *known.platforms}
    for name in names:
        if name not in entries:
            raise unknown("defence, workload or platform", name, entries)
    prerequisites.install()
    click.echo(kit.obtain(extensions, names).model_dump_json(indent=2))
