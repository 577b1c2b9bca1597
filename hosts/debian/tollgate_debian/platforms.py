"""What a platform adds to the kit: programs for the host, and guests with another kernel or QEMU."""

import shutil
from pathlib import Path

from tollgate.errors import UsageError
from tollgate.model.definitions import File, PerSource, Platform
from tollgate_debian import kernels, layers
from tollgate_debian.kernels import Kernel
from tollgate_debian.layers import Stack

QEMU = "qemu-system-x86_64"


def _choice(field: PerSource, owner: str) -> str | Path:
    if field.debian is None:
        raise UsageError(f"{owner}.debian is missing. Give it, or use the flake: nix run .")
    return field.debian.file if isinstance(field.debian, File) else field.debian


def host_packages(base: Stack, platform: Platform, owner: str) -> Stack:
    return layers.with_packages(base, platform.packages.debian, f"{owner}.packages.debian")


def kernel(base: Stack, platform: Platform, owner: str) -> Kernel:
    package = _choice(platform.kernel, f"{owner}.kernel") if platform.kernel else kernels.DEFAULT
    return kernels.prepare(base, package, f"{owner}.kernel.debian")


def qemu(platform: Platform, owner: str) -> str:
    if platform.qemu is None:
        return QEMU
    given = platform.qemu if isinstance(platform.qemu, PerSource) else PerSource(debian=platform.qemu)
    program = _choice(given, f"{owner}.qemu")
    if not (found := shutil.which(program)) or not Path(found).is_absolute():
        raise UsageError(f"{owner}.qemu: {program} is not a program that can be run. Give its full path.")
    return str(found)
