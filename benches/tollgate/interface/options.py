"""Options that several commands take."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tollgate.errors import require_utf8
from tollgate.interface import completion

if TYPE_CHECKING:
    from tollgate.catalogue.loader import Catalogue

FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)

extensions = click.option(
    "--with",
    "extensions",
    multiple=True,
    type=FILE,
    metavar="FILE.nix",
    help="Your own defences, workloads and suites.",
)
rules = click.option(
    "--rules",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    help="Rules in Suricata's syntax, in place of the generated ones: a file, a folder or a .tar.gz. "
    "May be repeated.",
)
variables = click.option(
    "--var", "variables", multiple=True, metavar="NAME=VALUE", help="Set a rule variable, such as HTTP_PORTS."
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME.PARAM=VALUE[,VALUE...]",
    shell_complete=completion.settings,
    help="Set a parameter; several values make a sweep.",
)


def catalogue(files: Sequence[Path]) -> "Catalogue":
    """The built-in definitions, the kit's and the user's."""
    from tollgate.catalogue.loader import Catalogue
    from tollgate.host import prerequisites
    from tollgate.kits import kit

    require_utf8(*sys.argv[1:], *files)
    prerequisites.install(prerequisites.NIX)
    given = kit.given()
    return Catalogue((*(given.extensions if given else ()), *dict.fromkeys(files)))
