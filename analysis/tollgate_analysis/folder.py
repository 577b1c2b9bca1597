"""Reads one results folder. Free of numpy and pandas, since the harness imports it."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from tollgate_analysis import migration
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.records import FORMAT, Run, Series, Trial

ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark


@dataclass(frozen=True)
class Folder:
    path: Path
    run: Run
    trials: list[Trial]
    torn: bool  # the last line of trials.jsonl was cut short and is left out


def read(path: str | Path) -> tuple[Run, list[Trial]]:
    folder = load(path)
    return folder.run, folder.trials


def load(path: str | Path, keep: Callable[[Series], bool] | None = None) -> Folder:
    """With `keep`, the trials hold only those time series, which are most of their size."""
    path = Path(path)
    run, trials, torn = load_run(path), [], False
    for _, trial in numbered_trials(path, run):
        if trial is None:
            torn = True
        elif keep:
            trials.append(trial.model_copy(update={"series": list(filter(keep, trial.series))}))
        else:
            trials.append(trial)
    return Folder(path, migration.with_every_link(run, trials) if run.format == 1 else run, trials, torn)


def each_trial(path: Path) -> Iterator[Trial]:
    return (trial for _, trial in numbered_trials(path, load_run(path)) if trial)


def load_run(path: Path) -> Run:
    """run.json alone."""
    with _reading(path):
        return _run(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ResultsError(f"cannot read {error.filename or path}: {error.strerror}.") from error


def _run(path: Path) -> Run:
    file = path / "run.json"
    if not file.is_file():
        raise ResultsError(_why_no_results(path))
    try:
        data = json.loads(file.read_text(encoding=ENCODING, errors="replace"))
    except json.JSONDecodeError as error:
        raise ResultsError(
            f"{file} is half-written or damaged: {error.msg} at line {error.lineno}.\n"
            "  Copy the folder again, or repeat the run."
        ) from error
    if not isinstance(data, dict) or "tollgate" not in data or not isinstance(data.get("format"), int):
        raise ResultsError(f"{file} was not written by Tollgate. Name a folder that `tollgate run` made.")
    if data["format"] > FORMAT:
        raise ResultsError(
            f"{path} has the newer results format {data['format']}, from Tollgate {data['tollgate']}; "
            f"this version reads up to {FORMAT}.\n  Upgrade Tollgate."
        )
    try:
        return Run.model_validate(migration.run_from_format_1(data) if data["format"] == 1 else data)
    except ValidationError as error:
        raise ResultsError(f"{file} is damaged: {_first(error)}.\n  Copy the folder again.") from error


def _why_no_results(path: Path) -> str:
    if not path.exists():
        return f"{path} does not exist. Name a folder that `tollgate run` made."
    if not path.is_dir():
        return f"{path} is a file. Name the folder that holds run.json."
    if inner := sorted(path.glob("*/run.json")):
        return f"{path} is not a results folder, but holds some. Name one, such as {inner[0].parent}."
    cause = "has no run.json" if any(path.iterdir()) else "is empty"
    return f"{path} {cause}, so it is not a results folder. Name one that `tollgate run` made."


def numbered_trials(path: Path, run: Run) -> Iterator[tuple[int, Trial | None]]:
    """Each trial with its line's number. A last line that was cut short gives None."""
    file = path / "trials.jsonl"
    if not file.exists():
        return
    seen = set()  # a repeated line would pass for a second measurement
    with _reading(path), file.open(encoding=ENCODING, errors="replace") as text:
        lines = ((number, line.strip()) for number, line in enumerate(text, 1) if line.strip())
        for number, line in lines:
            if (digest := hashlib.sha256(line.encode()).digest()) in seen:
                continue
            seen.add(digest)
            try:
                trial = Trial.model_validate_json(line)
            except ValidationError as error:
                if error.errors()[0]["type"] == "json_invalid" and next(lines, None) is None:
                    yield number, None
                    return
                raise ResultsError(
                    f"{file}, line {number}, is not a trial: {_first(error)}.\n"
                    "  Copy the folder again, or delete that line to go on without it."
                ) from error
            yield number, migration.trial_from_format_1(trial) if run.format == 1 else trial


def _first(error: ValidationError) -> str:
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    return f"{field}: {problem['msg']}" if field else problem["msg"]
