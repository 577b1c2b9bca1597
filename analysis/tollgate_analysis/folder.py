"""Reads one results folder. Free of numpy and pandas, since the harness imports it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from tollgate_analysis import migration
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.records import FORMAT, Run, Trial


@dataclass(frozen=True)
class Folder:
    path: Path
    run: Run
    trials: list[Trial]
    torn: bool  # the last line of trials.jsonl was cut short and is left out


def read(path: str | Path) -> tuple[Run, list[Trial]]:
    folder = load(path)
    return folder.run, folder.trials


def load(path: str | Path) -> Folder:
    path = Path(path)
    run = load_run(path)
    with _reading(path):
        trials, torn = _trials(path / "trials.jsonl")
    if run.format == 1:
        run = migration.with_every_link(run, trials)
        trials = list(map(migration.trial_from_format_1, trials))
    return Folder(path, run, trials, torn)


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
        data = json.loads(_text(file))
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


def _trials(file: Path) -> tuple[list[Trial], bool]:
    if not file.exists():
        return [], False
    lines = [(number, line) for number, line in enumerate(_text(file).split("\n"), 1) if line.strip()]
    trials: dict[str, Trial] = {}  # by line: a repeated line would pass for a second measurement
    for number, line in lines:
        try:
            trials[line.strip()] = Trial.model_validate_json(line)
        except ValidationError as error:
            if number == lines[-1][0] and error.errors()[0]["type"] == "json_invalid":
                return list(trials.values()), True
            raise ResultsError(
                f"{file}, line {number}, is not a trial: {_first(error)}.\n"
                "  Copy the folder again, or delete that line to go on without it."
            ) from error
    return list(trials.values()), False


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _first(error: ValidationError) -> str:
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    return f"{field}: {problem['msg']}" if field else problem["msg"]
