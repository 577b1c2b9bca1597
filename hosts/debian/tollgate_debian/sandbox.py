"""Runs a command with a stack of layers as its root folder, in a user namespace where the host allows one."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from tollgate import cache, programs
from tollgate.host import privilege
from tollgate.kits.images import Layer

PATH = "/usr/sbin:/usr/bin"

# OWNER FOLDER... -- COMMAND...: runs the command, then gives OWNER what root wrote in the folders.
CHOWN_AFTERWARDS = """
owner=$1 folders=; shift
while [ "$1" != -- ]; do folders="$folders${folders:+\n}$1"; shift; done; shift
trap 'printf "%s\\n" "$folders" | xargs -rd "\\n" chown -hR --from=0 "$owner"' EXIT
trap 'exit 130' INT TERM HUP
"$@"
"""


def _privilege(binds: Mapping[str, Path]) -> list[str]:
    if os.geteuid() == 0 or privilege.user_namespaces_work():
        return privilege.prefix([])
    ours = [str(folder) for folder in binds.values() if folder.is_relative_to(cache.root())]
    return [
        *privilege.sudo("The kit is built", [privilege.NO_NAMESPACES]),
        *("sh", "-c", CHOWN_AFTERWARDS, "sh", f"{os.getuid()}:{os.getgid()}", *ours, "--"),
    ]


@contextmanager
def entered(
    layers: Sequence[Layer], binds: Mapping[str, Path], workdir: str = "/", network: bool = False
) -> Iterator[list[str]]:
    """The prefix for one command. `binds` maps folders inside to folders outside."""
    with cache.scratch() as scratch:
        for number, layer in enumerate(layers):
            (scratch / str(number)).symlink_to(layer.folder())
        yield [
            *_privilege(binds),
            *("unshare", "--mount", "--pid", "--fork", "--kill-child"),
            *(() if network else ("--net",)),
            *("sh", str(Path(__file__).with_name("enter.sh")), str(scratch), workdir),
            *(word for inside, outside in binds.items() for word in (str(outside), inside)),
            *("--", "/usr/bin/env", "-i", f"PATH={PATH}", "LC_ALL=C.UTF-8", "HOME=/root"),
        ]


def script(
    layers: Sequence[Layer], text: str, *arguments: str, binds: Mapping[str, Path], network: bool = False
) -> str:
    with entered(layers, binds, network=network) as prefix:
        return programs.run(*prefix, "sh", "-euc", text, "sh", *arguments, name="its script")
