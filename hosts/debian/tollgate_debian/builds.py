"""Runs an entry's `build`."""

import shutil
from pathlib import Path

from tollgate import cache, tree
from tollgate.errors import TollgateError, UsageError
from tollgate.model.conventions import BUILDS
from tollgate.model.definitions import Build
from tollgate_debian import layers, sandbox
from tollgate_debian.kernels import Kernel
from tollgate_debian.layers import Stack

TOOLCHAIN = ["gcc", "libc6-dev", "make", "pkgconf"]

# update-alternatives never runs for packages that are only unpacked, so link cc here.
PRELUDE = 'ln -sf gcc /usr/bin/cc; export out="$1" KDIR="$2" MAKEFLAGS="-j$(nproc)"; cd /build\n'


def key(base: Stack, name: str, build: Build, release: str = "") -> str:
    """A hash of everything that goes into the build. `release` names its guest kernel, if any."""
    files = tree.source_files([source.file for source in build.sources])
    contents = [(place, file.stat().st_mode & 0o100, cache.file_digest(file)) for file, place in files]
    return cache.digest(
        name, base.layers[0].blob.name, PRELUDE, build.script, build.packages.debian, release, contents
    )


def run(base: Stack, name: str, build: Build, owner: str, kernel: Kernel | None = None) -> Path:
    """The folder that the roles have as the entry's `out`."""
    sources = [source.file for source in build.sources]
    for source in sources:
        if not source.exists():
            raise UsageError(f"{owner}.sources: {source} does not exist")
    release = kernel.release if kernel else ""

    def fill(out: Path) -> None:
        builder = layers.with_packages(base, TOOLCHAIN, owner)
        if kernel:
            builder = layers.with_packages(builder + kernel.stack, [kernel.headers], owner)
        builder = layers.with_packages(builder, build.packages.debian, f"{owner}.packages.debian")
        layers.announce(f"building {name}")
        with cache.scratch() as work:
            for file, place in tree.source_files(sources):
                (work / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, work / place)
            prefix = f"{BUILDS}/{name}"
            arguments = (prefix, f"/usr/lib/modules/{release}/build")
            try:
                sandbox.script(
                    builder.layers, PRELUDE + build.script, *arguments, binds={"/build": work, prefix: out}
                )
            except TollgateError as error:
                raise UsageError(f"{owner}: {error}") from None

    return cache.entry("builds", key(base, name, build, release), fill)


def as_layer(outputs: dict[str, Path]) -> Stack:
    def fill(folder: Path) -> None:
        for name, output in outputs.items():
            shutil.copytree(output, folder / BUILDS.lstrip("/") / name, symlinks=True)

    return layers.from_folder(cache.digest({name: output.name for name, output in outputs.items()}), fill)
