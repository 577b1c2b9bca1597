"""The user's files that a run depends on."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tollgate.planning import originals
from tollgate.planning.plan import Plan
from tollgate.planning.resolver import Resolver
from tollgate.tree import ROOT, source_files

BUILT_IN = tuple(ROOT / part for part in ("benches", "kmod", "modules", "sniffer"))


@dataclass(frozen=True)
class Inputs:
    """By name under inputs/. The files keep their places relative to each other, which Nix paths rely on."""

    top: Path  # the folder that inputs/ stands for
    files: dict[str, bytes]
    executable: frozenset[str]

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(data).hexdigest() for name, data in sorted(self.files.items())}


def collect(plan: Plan, resolver: Resolver) -> Inputs:
    """After `resolver.check()`, since only evaluation tells which files an entry takes."""
    request, catalogue = plan.request, plan.catalogue
    ours = {path for path in catalogue.named if any(path.is_relative_to(part) for part in BUILT_IN)}
    paths = {*catalogue.read, *(file for file, _ in source_files(list(catalogue.named - ours)))}
    paths |= {request.inventory} if request.inventory else set()
    # The kit's own extensions are in the Nix store, and the kit's hash stands for them.
    paths = {path for path in paths if path in request.extensions or not path.is_relative_to("/nix/store")}
    found = {path: originals.read(path) for path in paths} | resolver.files
    found = {
        Path(os.path.normpath(path)): data
        for path, data in found.items()
        if path in paths or path not in ours
    }
    top = Path(os.path.commonpath([path.parent for path in found]) if found else "/")
    generated = {name: file.read_bytes() for name, file in resolver.generated.items()}
    return Inputs(
        top,
        generated | {str(path.relative_to(top)): data for path, data in found.items()},
        frozenset(str(path.relative_to(top)) for path in found if os.access(path, os.X_OK)),
    )
