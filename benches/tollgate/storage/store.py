"""Writes a results folder, such that it can be read and resumed whenever the writing ends."""

import fcntl
import itertools
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from tollgate import cache
from tollgate.errors import FULL, UsageError
from tollgate.model.cell import Cell
from tollgate.model.plan import Inputs, LargeInput
from tollgate.storage import copies
from tollgate_analysis import folder as folders
from tollgate_analysis.records import Host, Run, Trial

DEFAULT = Path("results")
PARTIAL = "run.json.partial"
RESERVE = 4 << 20  # bytes that are freed when the disk fills, so that the current trial can be stored


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def started(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def abandoned(folder: Path) -> bool:
    """Whether a run created the folder, and ended before it had written run.json."""
    return (folder / PARTIAL).is_file() and not started(folder)


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())) and not abandoned(folder):
        way = "Go on with --resume, or choose" if started(folder) else "Choose"
        raise UsageError(f"{folder} exists already, and results are never overwritten. {way} another --out.")


def latest() -> Path:
    numbered = {
        int(number): folder
        for folder in DEFAULT.glob("run-*")
        if (number := folder.name.removeprefix("run-")).isdecimal() and started(folder)
    }
    if not numbered:
        raise UsageError(f"there is no {DEFAULT}/run-N to resume. Name the folder with --out.")
    return numbered[max(numbered)]


def _next_free() -> Path:
    DEFAULT.mkdir(exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := DEFAULT / f"run-{number}").mkdir()
            break
    return folder


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """Locks the folder. The host lock is not enough, since two hosts may share a disk."""
    with (folder / "trials.jsonl").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another run is writing to {folder}. Choose another --out.") from None
        except OSError:
            pass  # some cluster file systems have no locks
        reserve = folder / ".reserve"
        try:
            # Random bytes, since a compressing file system would reserve no space for zeros.
            reserve.write_bytes(os.urandom(RESERVE))
            yield
        finally:
            reserve.unlink(missing_ok=True)


@contextmanager
def create(out: Path | None, run: Run, inputs: Inputs) -> Iterator["Store"]:
    """In `out`, or else in the next free results/run-N."""
    try:
        folder = out or _next_free()
        require_unused(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / PARTIAL).touch()
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}. Choose another --out.") from None
    with _held(folder):
        require_unused(folder)
        shutil.rmtree(folder / "inputs", ignore_errors=True)
        (folder / "inputs").mkdir()
        for name, data in inputs.files.items():
            (file := folder / "inputs" / name).parent.mkdir(parents=True, exist_ok=True)
            _write(file, "wb", data)
            if name in inputs.executable:
                file.chmod(file.stat().st_mode | 0o100)
        for name, large in inputs.large.items():
            _copy(large, folder / "inputs" / name)
        stored = Store(folder, run, [])
        stored.update()
        yield stored


@contextmanager
def reopen(folder: Path) -> Iterator["Store"]:
    with _held(folder):
        found = folders.load(folder)
        text = (file := folder / "trials.jsonl").read_bytes()
        if found.torn:
            os.truncate(file, text.rstrip().rfind(b"\n") + 1)
        elif text and not text.endswith(b"\n"):
            _write(file, "ab", b"\n")
        yield Store(folder, found.run, found.trials)


class Store:
    def __init__(self, folder: Path, run: Run, trials: list[Trial]) -> None:
        self.folder = folder
        self.run = run
        self.trials = trials

    def update(self, **fields: object) -> None:
        self.run = self.run.model_copy(update=fields)
        _write(self.folder / PARTIAL, "wb", self.run.model_dump_json(indent=2).encode() + b"\n")
        (self.folder / copies.OF_RUN).parent.mkdir(exist_ok=True)
        _write(self.folder / copies.OF_RUN, "wb", copies.packed(self.run))
        (self.folder / PARTIAL).replace(self.folder / "run.json")
        descriptor = os.open(self.folder, os.O_RDONLY)
        with suppress(OSError):
            os.fsync(descriptor)
        os.close(descriptor)

    def describe_hosts(self, found: Mapping[str, Host]) -> None:
        """Remote hosts are known only once the testbed has booted, and have to be the same at every boot."""
        for role, now in found.items():
            then = self.run.remote_hosts.get(role, now)
            if (then.id, then.cores, then.kernel) != (now.id, now.cores, now.kernel):
                raise UsageError(
                    f"the {role} role's host, its kernel or its cores have changed since the run began. "
                    f"Put it back, or start afresh with: tollgate run --from {self.folder}"
                )
        if found and not self.run.remote_hosts:
            self.update(remote_hosts=dict(found))

    def raw_folder(self, cell: Cell, block: int) -> str:
        """An unused folder for a trial's raw output, relative to the results."""
        point = quote(cell.point, safe="=,")
        parent = Path(
            "raw", cell.config, cell.workload, point if len(point) < 120 else cache.digest(point)[:16]
        )
        # A trial may be measured again after a new boot.
        names = (parent / (f"{block}.{repeat}" if repeat else str(block)) for repeat in itertools.count())
        return str(next(name for name in names if not (self.folder / name).exists()))

    def append(self, trial: Trial, raw: Mapping[str, str | bytes]) -> None:
        """Stores a trial. On a full disk it uses the reserve to do so, and then raises."""
        try:
            self._append(trial, raw)
        except OSError as error:
            if error.errno in FULL:
                (self.folder / ".reserve").unlink(missing_ok=True)
                self._append(trial, raw)
            raise

    def _append(self, trial: Trial, raw: Mapping[str, str | bytes]) -> None:
        (self.folder / trial.raw).mkdir(parents=True, exist_ok=True)
        files = {name: text.encode() if isinstance(text, str) else text for name, text in raw.items() if text}
        for name, data in (files | {copies.OF_TRIAL: copies.of_trial(trial, files)}).items():
            _write(self.folder / trial.raw / name, "wb", data)
        size = (file := self.folder / "trials.jsonl").stat().st_size
        try:
            _write(file, "ab", trial.model_dump_json().encode() + b"\n")
        except OSError:
            os.truncate(file, size)
            raise
        self.trials.append(trial)


def _copy(source: LargeInput, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    # If the file has gone or changed since planning, it is no longer what the run would measure.
    with suppress(FileNotFoundError):
        shutil.copyfile(source.file, copy)
        if cache.file_digest(copy) == source.digest:
            _write(copy, "ab", b"")  # flushes it to the disk
            return
    raise UsageError(f"{source.file} has changed since the run was planned. Start it again.")


def _write(path: Path, mode: str, data: bytes) -> None:
    try:
        with path.open(mode) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        error.filename = str(path)
        raise
