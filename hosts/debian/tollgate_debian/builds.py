"""Runs an entry's `build`."""

import shutil
from pathlib import Path

from tollgate import cache, tree
from tollgate.errors import TollgateError, UsageError
from tollgate.model.definitions import Build
from tollgate_debian import layers, sandbox
from tollgate_debian.kernels import Kernel
from tollgate_debian.layers import Stack

TOOLCHAIN = ["gcc", "libc6-dev", "make", "pkgconf"]

# Unpacked packages have no alternatives, so cc is linked by hand.
PRELUDE = 'ln -sf gcc /usr/bin/cc; export out="$1" KDIR="$2" MAKEFLAGS="-j$(nproc)"; cd /build\n'


def run(base: Stack, name: str, build: Build, owner: str, kernel: Kernel | None = None) -> Path:
    """The folder that becomes /opt/tollgate/NAME."""
    sources = [source.file for source in build.sources]
    for source in sources:
        if not source.exists():
            raise UsageError(f"{owner}.sources: {source} does not exist")
    files = list(tree.source_files(sources))
    contents = [(place, file.stat().st_mode & 0o100, cache.file_digest(file)) for file, place in files]
    release = kernel.release if kernel else ""

    def fill(out: Path) -> None:
        builder = layers.with_packages(base, TOOLCHAIN, owner)
        if kernel:
            builder = layers.with_packages(builder + kernel.stack, [kernel.headers], owner)
        builder = layers.with_packages(builder, build.packages.debian, f"{owner}.packages.debian")
        layers.announce(f"building {name}")
        with cache.scratch() as work:
            for file, place in files:
                (work / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, work / place)
            prefix = f"/opt/tollgate/{name}"
            arguments = (prefix, f"/usr/lib/modules/{release}/build")
            try:
                sandbox.script(
                    builder.layers, PRELUDE + build.script, *arguments, binds={"/build": work, prefix: out}
                )
            except TollgateError as error:
                raise UsageError(f"{owner}: {error}") from None

    inputs = (name, base.layers[0].blob.name, PRELUDE, build.script, build.packages.debian, release, contents)
    return cache.entry("builds", cache.digest(*inputs), fill)


def as_layer(outputs: dict[str, Path]) -> Stack:
    def fill(folder: Path) -> None:
        for name, output in outputs.items():
            shutil.copytree(output, folder / "opt/tollgate" / name, symlinks=True)

    return layers.from_folder(cache.digest({name: output.name for name, output in outputs.items()}), fill)
