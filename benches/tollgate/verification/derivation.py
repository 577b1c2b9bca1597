"""Reads a trial's values again from what its tool printed."""

import math
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tollgate.measuring import latencies, outcome
from tollgate.measuring.outcome import Reading
from tollgate.testbed import readers
from tollgate_analysis.records import Trial


def reading_for(trial: Trial, raw: Path, version: int) -> Reading | None:
    """How the trial's values were read, if that is known."""
    if (raw / outcome.READING).is_file():
        return Reading.model_validate_json((raw / outcome.READING).read_bytes())
    if version == 1 and (metrics := _format_1().get(trial.workload)):
        return Reading.model_validate({"metrics": metrics})
    return None


@cache
def _format_1() -> dict[str, object]:
    groups = tomllib.loads(Path(__file__).with_name("format-1.toml").read_text(encoding="utf-8"))["readers"]
    return {workload: group["metrics"] for group in groups for workload in group["workloads"]}


def differences(trial: Trial, raw: Path, reading: Reading) -> Iterator[tuple[str, str]]:
    """The name of each value that the output does not bear out, and a sentence on it."""
    stdout, stderr = (
        (raw / name).read_bytes().decode(errors="replace") if (raw / name).is_file() else ""
        for name in (outcome.STDOUT, outcome.STDERR)
    )
    stored = {metric.metric: metric.value for metric in trial.metrics if metric.role == "client"}
    for name, reader in reading.metrics.items():
        try:
            derived = readers.number(reader, outcome.joined(stdout, stderr), reading.run)
        except readers.Unreadable:
            derived = None
        value = stored.get(name)
        # A latency that a tool prints as zero is stored as unknown.
        same = not derived if value is None else derived is not None and math.isclose(value, derived)
        if not same:
            yield f"client {name}", f"{name} is {_text(value)}, but the tool's output gives {_text(derived)}"
    if reading.latencies and latencies.read(reading.latencies, stdout) != trial.latencies:
        yield "latencies", "the histogram of latencies is not the one that the tool's output gives"


def _text(value: float | None) -> str:
    return "nothing" if value is None else f"{value:.12g}"
