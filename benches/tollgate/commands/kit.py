"""tollgate kit."""

from pathlib import Path

import click

from tollgate.interface import options


@click.command("kit")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@options.extensions
def command(names: tuple[str, ...], extensions: tuple[Path, ...]) -> None:
    """Build the kit ahead of a run, and print its manifest.

    It holds every built-in defence, workload and platform that is not heavy, and each NAME.
    """
    from tollgate.errors import unknown
    from tollgate.kits import kit

    catalogue = options.catalogue(extensions)
    known = catalogue.all
    entries = {*known.defences, *known.workloads, *known.platforms}
    for name in names:
        if name not in entries:
            raise unknown("defence, workload or platform", name, entries)
    wanted = kit.light_entries(known, catalogue.extensions) | set(names)
    click.echo(kit.for_entries(known, extensions, wanted).model_dump_json(indent=2))
