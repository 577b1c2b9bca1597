"""Makes layers: the base system, packages on top of it, and plain folders."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tollgate import cache, programs
from tollgate.errors import TollgateError, UsageError
from tollgate.host import privilege
from tollgate.kits.images import Layer
from tollgate_debian import sandbox

SUITE = "trixie"
UNUSED = ("usr/share/doc", "usr/share/info", "usr/share/locale", "usr/share/man")

# Maintainer scripts need several user ids, so packages above the base are unpacked and not installed.
UNPACK = """
cd "$(mktemp -d)"
apt-get download "$@"
for package in *.deb; do
  dpkg-deb --fsys-tarfile "$package" > contents
  tar --extract --no-same-owner -p -f contents -C /out
done
cd /out
rm -rf """ + " ".join(UNUSED)


@dataclass(frozen=True)
class Stack:
    """Layers, the lowest first, and the version of each package in them."""

    layers: tuple[Layer, ...]
    versions: dict[str, str]

    def __add__(self, other: "Stack") -> "Stack":
        return Stack(tuple(dict.fromkeys(self.layers + other.layers)), self.versions | other.versions)

    def above(self, below: "Stack") -> "Stack":
        """What was added to `below`."""
        return Stack(self.layers[len(below.layers) :], self.versions)


def announce(step: str) -> None:
    print(f"kit: {step}", file=sys.stderr)


def _cached(key: str, write: Callable[[Path], dict[str, str]]) -> Stack:
    def fill(folder: Path) -> None:
        tar = folder / "layer.tar"
        versions = write(tar)
        name = cache.file_digest(tar)
        tar.rename(folder / name)
        (folder / "layer.json").write_text(json.dumps({"blob": name, "versions": versions}))

    folder = cache.entry("debian", key, fill)
    record = json.loads((folder / "layer.json").read_text())
    return Stack((Layer(folder / record["blob"]),), record["versions"])


def from_folder(key: str, fill: Callable[[Path], dict[str, str] | None]) -> Stack:
    """A layer of what `fill` puts into an empty folder."""

    def write(tar: Path) -> dict[str, str]:
        with cache.scratch() as scratch:
            (folder := scratch / "layer").mkdir(mode=0o755)
            versions = fill(folder)
            fixed = ("--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mtime=@1")
            programs.run("tar", "--create", *fixed, "-f", tar, "-C", folder, ".")
        return versions or {}

    return _cached(key, write)


def from_deb(file: Path, owner: str) -> Stack:
    if not file.is_file():
        raise UsageError(f"{owner}: {file}: no such file")

    def fill(folder: Path) -> None:
        try:
            programs.run("dpkg-deb", "--extract", file, folder)
        except TollgateError as error:
            raise UsageError(f"{owner}: {error}") from None
        # In the base, /lib is a link to /usr/lib. A folder /lib in this layer would hide it.
        if (folder / "lib").is_dir():
            shutil.copytree(folder / "lib", folder / "usr/lib", symlinks=True, dirs_exist_ok=True)
            shutil.rmtree(folder / "lib")

    return from_folder(cache.file_digest(file), fill)


def merged(stack: Stack) -> Stack:
    """The same files in one layer."""

    def fill(folder: Path) -> dict[str, str]:
        announce(f"merging {len(stack.layers)} layers")
        for layer in stack.layers:
            programs.run("cp", "--archive", "--link", "--remove-destination", f"{layer.folder()}/.", folder)
        return stack.versions

    return from_folder(cache.digest([layer.blob.name for layer in stack.layers]), fill)


def _host_apt_settings() -> list[str]:
    """How the host's apt reaches its mirror."""
    lines = programs.run("apt-config", "dump", "Acquire").splitlines()
    return [line for line in lines if re.match(r"\S*(Proxy|Check-|Retries)", line)]


def _bootstrap_privilege() -> list[str]:
    """sudo, unless we are root or have subordinate user ids: installing packages needs several."""
    trial = ["mmdebstrap", "--unshare-helper", "true"]
    if os.geteuid() == 0 or subprocess.run(trial, capture_output=True).returncode == 0:
        return []
    return privilege.sudo("The base system is built", ["you have no user namespace with a range of ids"])


def base(packages: list[str]) -> Stack:
    options = [
        *("--variant=apt", "--skip=output/dev", "--format=tar", f"--include={','.join(packages)}"),
        *(f"--dpkgopt=path-exclude=/{folder}/*" for folder in UNUSED),
        f"--customize-hook=sed -n '1s/ {SUITE} / {SUITE}-backports /p' \"$1/etc/apt/sources.list\""
        ' > "$1/etc/apt/sources.list.d/backports.list"',
        '--customize-hook=rm -f "$1/etc/apt/apt.conf.d/99mmdebstrap" "$1/etc/hostname" "$1/etc/resolv.conf"',
    ]

    def write(tar: Path) -> dict[str, str]:
        announce("building the Debian base system (about a minute, once)")
        settings = (f"--aptopt={line}" for line in _host_apt_settings())
        tar.touch()  # so that it is the user's
        programs.run(*_bootstrap_privilege(), "mmdebstrap", *options, *settings, SUITE, tar)
        status = programs.run("tar", "-xOf", tar, "./var/lib/dpkg/status")
        return dict(re.findall(r"^Package: (\S+)\n(?:.+\n)*?Version: (\S+)", status, re.MULTILINE))

    return _cached(cache.digest(SUITE, options), write)


def with_packages(below: Stack, packages: Iterable[str], owner: str) -> Stack:
    """`below`, plus a layer with those packages that it lacks. Errors name `owner` as their source."""
    wanted = sorted({name for name in packages if name not in below.versions})
    if not wanted:
        return below

    def fill(folder: Path) -> dict[str, str]:
        announce(f"fetching {', '.join(wanted)}")
        (lists := cache.root() / "apt").mkdir(exist_ok=True)
        binds = {"/var/lib/apt/lists": lists, "/out": folder}
        settings = "\n".join([*_host_apt_settings(), 'APT::Sandbox::User "root";'])

        def apt(script: str, *arguments: str) -> str:
            prelude = 'echo "$1" > /etc/apt/apt.conf.d/host; shift\n'
            return sandbox.script(
                below.layers[:1], prelude + script, settings, *arguments, binds=binds, network=True
            )

        with lists.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            apt("apt-get update --error-on=any")
            try:
                plan = apt('apt-get install --simulate --no-install-recommends -- "$@"', *wanted)
            except TollgateError as error:
                causes = "\n  ".join(re.findall(r"E: (.*)", str(error)))
                raise UsageError(f"{owner}:\n  {causes or error}") from None
            needed = dict(re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", plan, re.MULTILINE))
            versions = {
                name: version for name, version in needed.items() if below.versions.get(name) != version
            }
            if versions:
                apt(UNPACK, *(f"{name}={version}" for name, version in versions.items()))
        return versions

    return below + from_folder(
        cache.digest([layer.blob.name for layer in below.layers], wanted, UNPACK), fill
    )
