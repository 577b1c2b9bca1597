"""The command line. Each module here defines one `command`, and imports what is slow only when it runs."""

import importlib
import os
import pkgutil
import signal
import sys

import click

from tollgate import interrupts
from tollgate.errors import FULL, TollgateError, UsageError, full_disk, unknown
from tollgate_analysis.errors import ResultsError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            if ctx.resilient_parsing:
                return None
            raise unknown("command", cmd_name, self.list_commands(ctx))
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Click would exit with 1. Redirect stdout, since Python flushes it once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 128 + signal.SIGPIPE
        except OSError as error:
            if error.errno not in FULL:
                raise
            print(f"error: {full_disk(error)}", file=sys.stderr)
            return os.EX_IOERR if ctx.invoked_subcommand == "compare" else TollgateError.status


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tollgate", message="tollgate %(version)s")
def tollgate() -> None:
    """Measure what a security module costs, and prove that it was protecting meanwhile."""


def execute() -> int:
    """Runs the command in sys.argv, and returns the exit status."""
    try:
        return int(tollgate(prog_name="tollgate", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (TollgateError, ResultsError) as error:
        interrupts.honour()
        print(f"error: {error}", file=sys.stderr)
        return error.status if isinstance(error, TollgateError) else UsageError.status
