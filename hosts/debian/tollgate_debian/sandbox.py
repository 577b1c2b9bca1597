"""Runs a command as root of a stack of layers, without being root."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from tollgate import cache, programs
from tollgate.images import Layer

PATH = "/usr/sbin:/usr/bin"


@contextmanager
def entered(
    layers: Sequence[Layer], binds: Mapping[str, Path], workdir: str = "/", network: bool = False
) -> Iterator[list[str]]:
    """The words to put before one command. `binds` maps folders inside to folders outside."""
    with cache.scratch() as scratch:
        for number, layer in enumerate(layers):
            (scratch / str(number)).symlink_to(layer.folder())
        yield [
            *("unshare", "--mount", "--pid", "--fork", "--kill-child"),
            *(() if network else ("--net",)),
            *(("--map-root-user",) if os.geteuid() else ()),
            *("sh", str(Path(__file__).with_name("enter.sh")), str(scratch), workdir),
            *(word for inside, outside in binds.items() for word in (str(outside), inside)),
            *("--", "/usr/bin/env", "-i", f"PATH={PATH}", "LC_ALL=C.UTF-8", "HOME=/root"),
        ]


def script(
    layers: Sequence[Layer], text: str, *arguments: str, binds: Mapping[str, Path], network: bool = False
) -> str:
    with entered(layers, binds, network=network) as prefix:
        return programs.run(*prefix, "sh", "-euc", text, "sh", *arguments, name="its script")
