"""Writes a results folder."""

import hashlib
import itertools
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from tollgate_analysis.records import Run, Trial

from tollgate import cache
from tollgate.errors import UsageError
from tollgate.plan import Cell


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists already, and results are never overwritten. Choose another --out.")


def claim(folder: Path | None) -> Path:
    """Makes the folder, or the next free results/run-N. Of two runs that want the same one, one gets it."""
    for candidate in (
        [folder] if folder else (Path("results", f"run-{number}") for number in itertools.count(1))
    ):
        try:
            require_unused(candidate)
            (candidate / "inputs").mkdir(parents=True)
            return candidate
        except (UsageError, FileExistsError):
            continue
        except OSError as error:
            raise UsageError(f"{candidate}: {error.strerror}. Choose another --out.") from None
    raise UsageError(f"{folder} exists already, and results are never overwritten. Choose another --out.")


def write_inputs(folder: Path, inputs: Mapping[str, bytes]) -> dict[str, str]:
    """Returns each file's SHA-256."""
    for name, data in inputs.items():
        (file := folder / "inputs" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    return {name: hashlib.sha256(data).hexdigest() for name, data in inputs.items()}


class Store:
    def __init__(self, folder: Path, run: Run) -> None:
        self.folder = folder
        self.run = run
        self.trials: list[Trial] = []
        self.update()
        (folder / "trials.jsonl").touch()

    def update(self, **fields: object) -> None:
        self.run = self.run.model_copy(update=fields)
        partial = self.folder / "run.json.partial"
        _write(partial, "w", self.run.model_dump_json(indent=2))
        partial.replace(self.folder / "run.json")

    def append(self, trial: Trial) -> None:
        _write(self.folder / "trials.jsonl", "a", trial.model_dump_json())
        self.trials.append(trial)

    def write_raw(self, cell: Cell, block: int, files: Mapping[str, str]) -> str:
        """Returns the folder, relative to the results."""
        point = quote(cell.point, safe="=,")
        parent = Path(
            "raw", cell.config, cell.workload, point if len(point) < 120 else cache.digest(point)[:16]
        )
        # A baseline is measured again after a new boot.
        names = (parent / (f"{block}.{repeat}" if repeat else str(block)) for repeat in itertools.count())
        folder = next(name for name in names if not (self.folder / name).exists())
        (self.folder / folder).mkdir(parents=True)
        for name, text in files.items():
            if text:
                (self.folder / folder / name).write_text(text, encoding="utf-8")
        return str(folder)


def _write(path: Path, mode: str, line: str) -> None:
    with path.open(mode, encoding="utf-8") as file:
        file.write(line + "\n")
        file.flush()
        os.fsync(file.fileno())
