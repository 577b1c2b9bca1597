"""Guest kernels, and the QEMU command that boots one on a stack of layers."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tollgate import cache
from tollgate.errors import UsageError
from tollgate.kits.images import Layer
from tollgate.model.conventions import BUILDS
from tollgate_debian import layers, sandbox
from tollgate_debian.layers import Stack

DEFAULT = "linux-image-cloud-amd64"
TOOLS = ("busybox-static", "zstd")
SCRIPTS = Path(__file__).parent


@dataclass(frozen=True)
class Kernel:
    release: str
    stack: Stack  # the base, the kernel's package and its module index
    boot: Path  # holds vmlinux and initrd
    headers: str  # the package


def scripts() -> list[str]:
    """What decides a guest's boot files, besides the kernel's package."""
    return [(SCRIPTS / name).read_text() for name in ("init.sh", "prepare-kernel.sh")]


def prepare(base: Stack, package: str | Path, owner: str) -> Kernel:
    """From a package of Debian's, or from a .deb file such as `make bindeb-pkg` writes."""
    if isinstance(package, Path):
        stack = layers.with_packages(base, TOOLS, owner) + layers.from_deb(package, owner)
    else:
        stack = layers.with_packages(base, [package, *TOOLS], owner)
    folder = stack.layers[-1].folder()
    releases = [image.name.removeprefix("vmlinuz-") for image in folder.glob("boot/vmlinuz-*")]
    releases += [image.parent.name for image in folder.glob("usr/lib/modules/*/vmlinuz")]
    if not releases:
        raise UsageError(f"{owner}: the package {package} holds no kernel")
    release = min(releases)

    def fill(out: Path) -> None:
        layers.announce(f"preparing Linux {release}")
        binds = {"/out": out, "/scripts": SCRIPTS}
        sandbox.script(stack.layers, 'sh /scripts/prepare-kernel.sh "$1"', release, binds=binds)

    boot = cache.entry("kernels", cache.digest(stack.layers[-1].blob.name, scripts()), fill)

    def copy_index(folder: Path) -> None:
        shutil.copytree(boot / "index", folder, dirs_exist_ok=True)

    index = layers.from_folder(cache.digest(boot.name), copy_index)
    _, slash, suite = package.partition("/") if isinstance(package, str) else ("", "", "")
    return Kernel(release, stack + index, boot, f"linux-headers-{release}{slash}{suite}")


def runner(kernel: Kernel, root: Sequence[Layer], qemu: str, cmdline: Sequence[str]) -> list[str]:
    command = ["sh", "-c", 'exec "$@" $TOLLGATE_QEMU_ARGS', "runner", qemu]
    command += ["-machine", "q35", "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"]
    command += [
        "-serial",
        "stdio",
        "-kernel",
        str(kernel.boot / "vmlinux"),
        "-initrd",
        str(kernel.boot / "initrd"),
    ]
    # On a busy host, the kernel's check of the timer interrupt can fail and panic the guest.
    options = ["console=ttyS0", "quiet", "panic=-1", "no_timer_check", f"PYTHONPATH={BUILDS}/agent"]
    command += ["-append", " ".join([*options, *cmdline])]
    for number, layer in enumerate(root):
        file = str(layer.disk()).replace(",", ",,")
        command += ["-drive", f"if=none,id=layer{number},format=raw,readonly=on,file={file}"]
        command += ["-device", f"virtio-blk-pci,drive=layer{number},serial=layer{number}"]
    return command
