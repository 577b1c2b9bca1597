"""tollgate sniffer."""

import os

import click


@click.command("sniffer", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run the kit's tollgate-sniffer, to check rules or to read a capture."""
    from tollgate.host import prerequisites
    from tollgate.kits import kit

    prerequisites.install(prerequisites.FOR_CONTAINERS)
    program = kit.obtain().sniffer
    os.execvp(program[0], [*program, *arguments])
