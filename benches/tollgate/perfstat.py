"""Reads the intervals that `perf stat --interval-print --field-separator ';'` prints."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

SOFTWARE = {"context-switches": "context_switches", "cpu-migrations": "migrations"}
HARDWARE = {
    "cycles": "cycles",
    "instructions": "instructions",
    "cache-references": "cache_references",
    "cache-misses": "cache_misses",
    "dTLB-load-misses": "dtlb_misses",
    "iTLB-load-misses": "itlb_misses",
    "branch-misses": "branch_misses",
}
EVENTS = SOFTWARE | HARDWARE

# Time, value, unit, event, nanoseconds counted and their percentage. On a hybrid CPU: cpu_core/cycles/.
LINE = re.compile(
    r"^ *(?P<time>[\d.,]+);(?P<value>[^;]+);[^;]*;(?:\w+/)?(?P<event>[\w-]+)[:/]*(?P<modifiers>\w*)/?"
    r";\d+;(?P<percent>[\d.,]+)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Counts:
    intervals: dict[str, list[float]] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # with the reason


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _interval(lines: list[re.Match[str]], per_task: bool) -> float | str:
    """One event's count over the kinds of core, or why there is none."""
    if any("u" in line["modifiers"] for line in lines):
        return "without root, perf_event_paranoid lets perf count user space only"
    supported = [line for line in lines if line["value"] != "<not supported>"]
    if not supported:
        return "the processor has no such counter"
    counted = [
        (_number(line["value"]), _number(line["percent"]))
        for line in supported
        if line["value"] != "<not counted>"
    ]
    if not counted:
        # A counter that was never due to run has missed nothing.
        idle = all(_number(line["percent"]) == 100 for line in supported)
        return 0 if idle else "perf found no free hardware counter"
    # perf scales each kind's count up to all of a task's time, though the task spent only a part there.
    if per_task and (covered := sum(percent for _, percent in counted)):
        return sum(value * percent for value, percent in counted) / covered
    return sum(value for value, _ in counted)


def parse(text: str, per_task: bool) -> Counts:
    """By metric. perf has already scaled the counts that shared a hardware counter."""
    lines: dict[str, dict[str, list[re.Match[str]]]] = defaultdict(lambda: defaultdict(list))
    for line in LINE.finditer(text):
        if line["event"] in EVENTS:
            lines[EVENTS[line["event"]]][line["time"]].append(line)
    counts = Counts()
    for metric, by_time in lines.items():
        found = [_interval(group, per_task) for group in by_time.values()]
        values = [value for value in found if not isinstance(value, str)]
        # The last interval can be too short for every event to get its turn.
        if len(values) == len(found) - 1 > 0 and isinstance(found[-1], str):
            values.append(0)
        if len(values) == len(found):
            counts.intervals[metric] = values
        else:
            counts.missing[metric] = next(value for value in found if isinstance(value, str))
    return counts
