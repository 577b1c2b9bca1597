"""The user's files that a run depends on."""

import os
from collections.abc import Iterator
from pathlib import Path

from tollgate.definitions import File
from tollgate.plan import Plan
from tollgate.resolver import Resolver
from tollgate.tree import ROOT, source_files


def _named_by_entries(plan: Plan) -> Iterator[Path]:
    known = plan.catalogue.all
    for name, entry in (known.defences | known.workloads).items():
        if name in plan.contents:
            yield from (content.file for content in entry.files.values() if isinstance(content, File))
            yield from (
                param.default.file for param in entry.params.values() if isinstance(param.default, File)
            )
            if entry.build:
                yield from (file for file, _ in source_files([source.file for source in entry.build.sources]))


def collect(plan: Plan, resolver: Resolver) -> dict[str, bytes]:
    """By name under inputs/. The files keep their places relative to each other, which Nix paths rely on."""
    ours = tuple(ROOT / part for part in ("benches", "kmod", "modules", "sniffer"))
    named = (file for file in _named_by_entries(plan) if not any(file.is_relative_to(part) for part in ours))
    files = {
        file: file.read_bytes() for file in (*plan.request.extensions, *named) if file.is_file()
    } | resolver.files
    top = os.path.commonpath([file.parent for file in files]) if files else ""
    generated = {name: file.read_bytes() for name, file in resolver.generated.items()}
    return generated | {str(file.relative_to(top)): data for file, data in files.items()}
