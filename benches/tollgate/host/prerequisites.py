"""The programs that the Debian source needs on the host. The flake's kit brings its own."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from tollgate import programs
from tollgate.errors import TollgateError

SYSTEM_PATH = [Path("/usr/sbin"), Path("/usr/bin"), Path("/sbin")]

# A program or file, and the package that has it.
NIX = {"nix-instantiate": "nix-bin"}
FOR_CONTAINERS = NIX | {
    "mmdebstrap": "mmdebstrap",
    "/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
    "newuidmap": "uidmap",
    "runc": "runc",
    "ip": "iproute2",
}
PACKAGES = FOR_CONTAINERS | {
    "qemu-system-x86_64": "qemu-system-x86",
    "mkfs.erofs": "erofs-utils",
    "mke2fs": "e2fsprogs",
}


def missing(needed: Mapping[str, str] = PACKAGES) -> list[str]:
    if "TOLLGATE_KIT" in os.environ:
        return []
    path = os.pathsep.join([os.environ["PATH"], *map(str, SYSTEM_PATH)])
    return [package for name, package in needed.items() if not shutil.which(name, os.F_OK, path)]


def install(needed: Mapping[str, str] = PACKAGES) -> None:
    if not (packages := missing(needed)):
        return
    if not shutil.which("apt-get"):
        raise TollgateError(
            f"this host lacks {', '.join(packages)}. Install them, or use the flake: nix run ."
        )
    if os.geteuid() and not shutil.which("sudo"):
        raise TollgateError(f"this host has no sudo. As root, run: apt-get install {' '.join(packages)}")
    print(f"Installing with apt-get, as root: {' '.join(packages)}", file=sys.stderr)
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # Ignore a failed update: one unreachable repository causes that, and the others may have the packages.
    subprocess.run([*apt, "update"], stdout=subprocess.DEVNULL)
    programs.run(*apt, "install", "--no-install-recommends", *packages, name="apt-get")
