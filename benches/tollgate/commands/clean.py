"""tollgate clean."""

import click


@click.command("clean")
def command() -> None:
    """Free the cache. Results are not touched."""
    from tollgate import cache
    from tollgate.host import lock

    with lock.held():
        freed = cache.clear()
    click.echo(f"Freed {freed / 1e9:.1f} GB in {cache.root()}.")
