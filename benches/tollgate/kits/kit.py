"""The kit: what a package source hands to the harness."""

import json
import os
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from tollgate import cache
from tollgate.errors import TollgateError, UsageError
from tollgate.model.definitions import Role, Value

DEBIAN_SOURCE = [sys.executable, "-m", "tollgate_debian"]


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Machine(Manifest):
    """One VM for each role. A runner adds the words of $TOLLGATE_QEMU_ARGS to QEMU's command line."""

    kernel: str
    runners: dict[Role, list[str]]


class Kit(Manifest):
    format: Literal[1]
    source: str
    revision: str | None
    versions: dict[str, str]
    path: list[Path]  # folders with the programs that the harness runs on the host
    extensions: list[Path]
    settings: dict[str, Value]  # NAME.PARAM defaults
    contents: list[str]  # the defences, workloads and platforms that it can run
    images: dict[Role, Path]  # OCI layouts
    machines: dict[str, Machine]
    sniffer: list[str]  # runs the sniffer on the host
    rebuild: list[str]  # reads a KitRequest from $TOLLGATE_KIT_REQUEST and prints the path of a manifest

    @property
    def hash(self) -> str:
        """Paths in the Nix store and in the cache are hashes of inputs, so they stand for the contents."""
        contents = self.model_dump_json(include={"versions", "settings", "images", "machines"})
        return cache.digest(contents.replace(str(cache.root()), ""))


class KitRequest(Manifest):
    extensions: list[Path]  # besides those of the kit that is asked
    include: list[str]  # what the kit has to hold even if it is heavy


def given() -> Kit | None:
    """The kit that the flake's wrapper names."""
    manifest = os.environ.get("TOLLGATE_KIT")
    return Kit.model_validate_json(Path(manifest).read_bytes()) if manifest else None


def obtain(extensions: Sequence[Path] = (), include: Collection[str] = ()) -> Kit:
    """A kit with all of this in it, whose programs are then first on the PATH."""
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
