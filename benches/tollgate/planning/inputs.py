"""The user's files that a run depends on."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from tollgate.model.plan import Inputs, LargeInput
from tollgate.planning import input_cache
from tollgate.planning.selection import Selection
from tollgate.tree import ROOT, source_files

BUILT_IN = tuple(ROOT / part for part in ("benches", "kmod", "modules", "sniffer"))


def collect(
    selection: Selection,
    read: Mapping[Path, bytes],
    generated: Mapping[str, Path],
    large: Collection[LargeInput],
) -> Inputs:
    """Call it once every cell is resolved: only evaluation tells which files an entry takes."""
    request, catalogue = selection.request, selection.catalogue
    ours = {path for path in catalogue.named if any(path.is_relative_to(part) for part in BUILT_IN)}
    paths = {*catalogue.read, *(file for file, _ in source_files(list(catalogue.named - ours)))}
    paths |= {request.inventory} if request.inventory else set()
    # The kit's own extensions are in the Nix store, and the kit's hash stands for them.
    paths = {path for path in paths if path in request.extensions or not path.is_relative_to("/nix/store")}
    found = {path: input_cache.read(path) for path in paths} | dict(read)
    found = {
        Path(os.path.normpath(path)): data
        for path, data in found.items()
        if path in paths or path not in ours
    }
    folders = [*(path.parent for path in found), *filter(Path.is_dir, request.rules)]
    folders += [each.file.parent for each in large]
    top = Path(os.path.commonpath(folders) if folders else "/")
    made = {name: file.read_bytes() for name, file in generated.items()}
    return Inputs(
        top,
        made | {str(path.relative_to(top)): data for path, data in found.items()},
        frozenset(str(path.relative_to(top)) for path in found if os.access(path, os.X_OK)),
        {str(each.file.relative_to(top)): each for each in large},
    )
