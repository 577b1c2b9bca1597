"""Where the catalogue and the C sources are: beside the package in a wheel, above it in a checkout."""

from collections.abc import Iterator
from pathlib import Path

import tollgate_agent

_PACKAGE = Path(__file__).resolve().parent

ROOT = _PACKAGE / "tree" if (_PACKAGE / "tree").is_dir() else _PACKAGE.parents[1]
AGENT = Path(tollgate_agent.__file__).resolve().parents[1]  # the folder that holds the agent's package


def source_files(sources: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Each file of a build, and its place in the build folder."""
    for source in sources:
        for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
            place = file.relative_to(source.parent)
            if file.is_file() and not {".git", "__pycache__"} & set(place.parts):
                yield file, place
