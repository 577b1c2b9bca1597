"""Goes through a results folder, and lists what differs."""

import csv
import gzip
import hashlib
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tollgate import cache
from tollgate.storage import copies
from tollgate.storage.copies import TrialCopy
from tollgate.verification import derivation
from tollgate_analysis import folder as folders
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.records import Run, Trial

LARGEST_COPY = 64 << 20  # bytes once expanded; the copy of a trial has about 100 KB
SHOWN = 60  # characters of a value in a message

M = TypeVar("M", bound=BaseModel)


@dataclass
class Findings:
    run: Run
    differences: list[str] = field(default_factory=list)
    trials: int = 0
    derived: int = 0  # valid trials whose values were read again
    underived: Counter[str] = field(default_factory=Counter)  # the other valid trials, by workload


def verify(folder: Path) -> Findings:
    run = folders.load_run(folder)
    found = Findings(run)
    has_copies = run.format > 1 or (folder / copies.OF_RUN).exists()
    found.differences += _changed_files(folder, "inputs", run.inputs)
    if has_copies:
        found.differences += _against_run_copy(folder, run)
    lines: dict[str, int] = {}  # by raw folder
    values: set[int] = set()
    try:
        for number, trial in folders.numbered_trials(folder, run):
            where = f"trials.jsonl, line {number}"
            if trial is None:
                found.differences.append(f"{where}: it is cut short")
                continue
            where += f" ({trial.config}, {trial.workload}, block {trial.trial})"
            found.trials += 1
            values.update(_value_keys(trial))
            if lines.setdefault(trial.raw, number) != number:
                found.differences.append(f"{where}: it has the raw data of line {lines[trial.raw]}")
            elif not _is_inside(folder, trial.raw):
                found.differences.append(f"{where}: its raw data is outside the results folder")
            else:
                found.differences += [f"{where}: {each}" for each in _trial(folder, trial, has_copies, found)]
    except ResultsError as error:
        found.differences.append(f"{str(error).splitlines()[0]} The lines after it were not checked")
        return found
    found.differences += _lost_trials(folder, set(lines), copies.OF_TRIAL if has_copies else "client.out")
    found.differences += _results_csv(folder / "results.csv", values)
    return found


def _is_inside(folder: Path, name: str) -> bool:
    return "\0" not in name and (folder / name).resolve().is_relative_to(folder.resolve())


def _changed_files(folder: Path, under: str, digests: Mapping[str, str]) -> Iterator[str]:
    for name, digest in digests.items():
        shown, file = f"{under}/{name}", folder / under / name
        if not (_is_inside(folder, shown) and file.is_file()):
            yield f"{shown} is missing"
        elif cache.file_digest(file) != digest:
            converted = hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == digest
            cause = ": its line endings were converted to CRLF" if converted else ""
            yield f"{shown} does not match its hash{cause}"


def _copy(file: Path, model: type[M]) -> M | None:
    if file.is_file():
        with suppress(OSError, EOFError, zlib.error, ValidationError), gzip.open(file) as packed:
            return model.model_validate_json(packed.read(LARGEST_COPY))
    return None


def _against_run_copy(folder: Path, run: Run) -> Iterator[str]:
    if (copy := _copy(folder / copies.OF_RUN, Run)) is None:
        yield f"{copies.OF_RUN} is missing or damaged"
    else:
        yield from (f"run.json: {text}" for _, text in _changed_fields(run.model_dump(), copy.model_dump()))


def _trial(folder: Path, trial: Trial, has_copy: bool, found: Findings) -> Iterator[str]:
    raw, named = folder / trial.raw, {}
    if trial.valid:
        try:
            reading = derivation.reading_for(trial, raw, found.run.format)
        except ValidationError:
            reading = None  # its hash differs too, which is reported below
        if reading:
            found.derived += 1
            named = dict(derivation.differences(trial, raw, reading))
        else:
            found.underived[trial.workload] += 1
    yield from named.values()
    if not has_copy:
        return
    if (copy := _copy(raw / copies.OF_TRIAL, TrialCopy)) is None:
        yield f"{trial.raw}/{copies.OF_TRIAL} is missing or damaged"
        return
    yield from _changed_files(folder, trial.raw, copy.files)
    if trial != copy.trial:
        changed = dict(_changed_fields(_fields(trial), _fields(copy.trial)))
        yield from (text for name, text in changed.items() if name not in named)
        if not changed:
            yield "its metrics are not those of the copy in raw/"


def _fields(trial: Trial) -> dict[str, object]:
    """The trial's fields, with each metric and series under its own name."""
    return (
        trial.model_dump(exclude={"metrics", "series"})
        | {f"{each.role} {each.metric}": each.value for each in trial.metrics}
        | {f"the series of {each.role} {each.metric}": each.values for each in trial.series}
    )


def _changed_fields(
    now: Mapping[str, object], then: Mapping[str, object], prefix: str = ""
) -> Iterator[tuple[str, str]]:
    for key in {**then, **now}:
        name, ours, theirs = prefix + key, now.get(key), then.get(key)
        if isinstance(ours, dict) and isinstance(theirs, dict):
            yield from _changed_fields(ours, theirs, f"{name}.")
        elif ours != theirs and max(len(str(ours)), len(str(theirs))) > SHOWN:
            yield name, f"{name} differs from the copy in raw/"
        elif ours != theirs:
            yield name, f"{name} is {ours}, but the copy in raw/ has {theirs}"


def _lost_trials(folder: Path, listed: set[str], witness: str) -> Iterator[str]:
    for file in sorted((folder / "raw").rglob(witness)):
        if (raw := str(file.parent.relative_to(folder))) not in listed:
            yield (
                f"{raw} holds a trial that trials.jsonl lacks: its line was deleted, "
                "or the run was killed while storing it"
            )


def _value_keys(trial: Trial) -> Iterator[int]:
    """A hash of each value, which saves memory: a large run has millions of values."""
    for each in trial.metrics:
        yield hash((trial.config, trial.workload, str(trial.trial), each.role, each.metric, each.value))


def _results_csv(file: Path, values: set[int]) -> Iterator[str]:
    """It may lack the trials that came after it was written, but every value in it has to be a trial's."""
    if not file.is_file():
        return
    wrong = []
    with file.open(encoding=folders.ENCODING, errors="replace", newline="") as text:
        try:
            for number, row in enumerate(csv.DictReader(text), 2):
                key = [row[name] for name in ("config", "workload", "trial", "role", "metric")]
                if row["value"] and hash((*key, float(row["value"]))) not in values:
                    wrong.append(f"row {number} ({', '.join(key)})")
        except (KeyError, ValueError, csv.Error):
            yield "results.csv is not as Tollgate writes it. `tollgate report` writes it again"
            return
    if wrong:
        more = f" and {len(wrong) - 1:,} more" if len(wrong) > 1 else ""
        yield f"results.csv, {wrong[0]}{more}: the value is not that of trials.jsonl"
