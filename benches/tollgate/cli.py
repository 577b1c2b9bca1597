"""The command line."""

import importlib
import pkgutil
import sys

import click

from tollgate import commands, interrupts
from tollgate.errors import FULL, TollgateError, UsageError, full_disk, unknown
from tollgate_analysis.errors import ResultsError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            if ctx.resilient_parsing:
                return None
            raise unknown("command", cmd_name, self.list_commands(ctx))
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tollgate", message="tollgate %(version)s")
def tollgate() -> None:
    """Measure what a security module costs, and prove that it was protecting meanwhile."""


def main() -> None:
    interrupts.install()
    try:
        tollgate(prog_name="tollgate")
    except (TollgateError, ResultsError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.status if isinstance(error, TollgateError) else UsageError.status)
    except OSError as error:
        if error.errno not in FULL:
            raise
        print(f"error: {full_disk(error)}", file=sys.stderr)
        sys.exit(TollgateError.status)
