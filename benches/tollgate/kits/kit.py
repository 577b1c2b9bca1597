"""The kit: what a package source hands to the harness."""

import json
import os
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from tollgate.errors import TollgateError, UsageError
from tollgate.host import prerequisites
from tollgate.model.definitions import Definitions, Entry, Role, Value

DEBIAN_SOURCE = [sys.executable, "-m", "tollgate_debian"]


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Machine(Manifest):
    """A runner starts one role's VM, and adds the words of $TOLLGATE_QEMU_ARGS to QEMU's command line."""

    kernel: str
    runners: dict[Role, list[str]]


class Kit(Manifest):
    format: Literal[1]
    source: str
    # Identifies the software. Kits that differ only in which built-in entries they hold have the same hash.
    hash: str
    revision: str | None
    versions: dict[str, str]
    path: list[Path]  # folders with the programs that the harness runs on the host
    extensions: list[Path]
    settings: dict[str, Value]  # NAME.PARAM defaults
    contents: list[str]  # the defences, workloads and platforms that it can run
    images: dict[Role, Path]  # OCI layouts
    machines: dict[str, Machine]
    sniffer: list[str]  # runs the sniffer on the host
    programs: dict[str, list[str]]  # the command for each program in a held entry's `build.host`
    rebuild: list[str]  # reads a KitRequest from $TOLLGATE_KIT_REQUEST and prints the path of a manifest


class KitRequest(Manifest):
    extensions: list[Path]  # besides those of the kit that is asked
    include: list[str]  # the entries to build, besides the base entries of hosts/base.nix


def given() -> Kit | None:
    """The kit that the flake's wrapper names."""
    manifest = os.environ.get("TOLLGATE_KIT")
    return Kit.model_validate_json(Path(manifest).read_bytes()) if manifest else None


def light_entries(known: Definitions, extensions: Collection[Path]) -> set[str]:
    """The built-in entries that are not heavy. `extensions` are the files that the others come from."""
    return {
        name
        for group in (known.defences, known.workloads, known.platforms)
        for name, entry in group.items()
        if not entry.heavy and not _from_user(entry, extensions)
    }


def _from_user(entry: Entry, extensions: Collection[Path]) -> bool:
    return entry.origin.resolve() in (file.resolve() for file in extensions)


def for_entries(known: Definitions, extensions: Sequence[Path], names: Collection[str]) -> Kit:
    """Installs what the host lacks, and returns a kit that holds these entries."""
    runnable = known.defences | known.workloads
    wanted = set(names)
    base = given()
    every_extension = [*(base.extensions if base else ()), *extensions]
    if any(_from_user(runnable[name], every_extension) for name in wanted & runnable.keys()):
        # A user's entry may call the programs of the light entries without naming their packages.
        wanted |= {
            name
            for name in light_entries(known, every_extension) & runnable.keys()
            if not ((build := runnable[name].build) and build.kernel)
        }
    vms = any(known.platforms[name].traits.qemu for name in wanted & known.platforms.keys())
    prerequisites.install(prerequisites.PACKAGES if vms else prerequisites.FOR_CONTAINERS)
    return obtain(extensions, wanted)


def obtain(extensions: Sequence[Path] = (), include: Collection[str] = ()) -> Kit:
    """A kit with these entries, except any that its flake disables. Its programs go first on the PATH."""
    kit = given()
    if kit is None or extensions or not set(include) <= set(kit.contents):
        request = KitRequest(extensions=list(extensions), include=sorted(include))
        done = subprocess.run(
            kit.rebuild if kit else DEBIAN_SOURCE,
            env=os.environ | {"TOLLGATE_KIT_REQUEST": request.model_dump_json()},
            stdout=subprocess.PIPE,
            text=True,
        )
        if done.returncode:
            error = UsageError if done.returncode == UsageError.status else TollgateError
            raise error("the kit could not be built, for the reason above.")
        kit = Kit.model_validate(json.loads(Path(done.stdout.splitlines()[-1]).read_text()))
    os.environ["PATH"] = os.pathsep.join([*map(str, kit.path), os.environ["PATH"]])
    return kit
