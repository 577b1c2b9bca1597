"""Sweeps, time series and latency distributions."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean

from tollgate_analysis import formats, intervals
from tollgate_analysis.cells import CellResult
from tollgate_analysis.figures.shapes import Curve, Curves, Figure, colours, facets, label
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Series, Value
from tollgate_analysis.study import Study

# The first of these that a workload's trials recorded stands for it over time, after its own headline.
_OVER_TIME = {
    ("security", "rx_bytes"): "Traffic into the security node",
    ("server", "cpu_utilisation"): "Server CPU",
    ("server", "cpu_total"): "Server CPU",
}
_RATES = {"B": (8, "bit/s"), "s": (1, "CPUs")}  # totals for an interval, and what they are per second


def sweeps(study: Study) -> list[Figure]:
    colour = colours(study.cells)
    order = {results.name: results.parameters for results in study.sets}
    figures = []
    for workload, cells in _by_workload(study).items():
        for name in sorted({name for cell in cells for name in cell.swept}):
            panels = [
                _sweep(title, members, name, order[members[0].set_name][name], colour)
                for title, members in facets(cells).items()
                if len({cell.swept[name] for cell in members if name in cell.swept}) > 1
            ]
            caption = (
                "With 95% intervals. A level line is a configuration that the parameter does not affect."
            )
            if panels:
                figures.append(Figure(f"sweep-{workload}-{name}", f"{workload} over {name}", caption, panels))
    return figures or [Figure("sweep", "Sweeps", "", [], "no parameter was given several values")]


def _sweep(
    title: str, cells: list[CellResult], name: str, values: list[Value], colour: dict[str, str]
) -> Curves:
    values = list(dict.fromkeys([*values, *(cell.swept[name] for cell in cells if name in cell.swept)]))
    numeric = not any(isinstance(value, bool | str) for value in values)
    place = {value: float(value) if numeric else float(n) for n, value in enumerate(values)}
    lines: dict[str, list[CellResult]] = defaultdict(list)
    for cell in cells:
        lines[label(cell, {key: value for key, value in cell.swept.items() if key != name})].append(cell)
    curves = [
        Curve(
            text,
            colour[line[0].first.defence],
            sorted(
                ((place[cell.swept.get(name, values[0])], cell.value) for cell in line if cell.value),
                key=lambda point: point[0],
            ),
            level=name not in line[0].swept,
        )
        for text, line in lines.items()
    ]
    ticks = tuple(sorted((x, formats.plain(value)) for value, x in place.items()))
    return Curves(title, name, cells[0].first.headline, cells[0].unit, curves, ticks)


def time_series(study: Study) -> list[Figure]:
    caption = "The mean of the valid trials at each moment of the timed window, with 95% intervals."
    figures = list(_for_each_workload(study, "series", "over time", caption, _over_time))
    return figures or [Figure("series", "Time series", "", [], "no trial recorded one")]


def _over_time(title: str, cells: list[CellResult], colour: dict[str, str]) -> Curves | None:
    headline = cells[0].first.headline
    for key, quantity in {("client", headline): headline, **_OVER_TIME}.items():
        found = {
            cell: [
                each
                for sample in cell.valid
                for each in sample.trial.series
                if (each.role, each.metric) == key
            ]
            for cell in cells
        }
        recorded = [each for series in found.values() for each in series]
        if not any(any(each.values) for each in recorded):
            continue
        factor, unit = (
            _RATES.get(recorded[0].unit, (0, recorded[0].unit))
            if key[0] != "client"
            else (0, recorded[0].unit)
        )
        curves = [
            Curve(label(cell, cell.swept), colour[cell.first.defence], _mean_series(series, factor))
            for cell, series in found.items()
            if series
        ]
        return Curves(title, "Seconds into the timed window", quantity, unit, curves)
    return None


def _mean_series(series: list[Series], factor: float) -> list[tuple[float, Estimate]]:
    """With a `factor`, values are totals, and become that factor times their rate."""
    tracks = [
        [
            (end, value * factor / (end - start) if factor else value)
            for start, end, value in zip([0, *each.times], each.times, each.values, strict=False)
            if end > start
        ]
        for each in series
        if each.values
    ]
    return [
        (fmean(time for time, _ in moment), mean)
        for moment in zip(*tracks, strict=False)
        if (mean := intervals.bounded([value for _, value in moment]))
    ]


def latencies(study: Study) -> list[Figure]:
    caption = (
        "The percentiles that the tool reports, each averaged over the valid trials, with 95% intervals."
    )
    figures = list(_for_each_workload(study, "latency", "latency distribution", caption, _distribution))
    return figures or [Figure("latency", "Latency distributions", "", [], "no workload reported percentiles")]


def _distribution(title: str, cells: list[CellResult], colour: dict[str, str]) -> Curves | None:
    names = {name for cell in cells for sample in cell.valid for _, name in sample.metrics}
    ranks = sorted((rank, name) for name in names if (rank := _percentile(name)))
    # Evenly spaced nines, so that the tail gets room.
    place = {name: -math.log10(1 - rank / 100) for rank, name in ranks}
    curves = [
        Curve(label(cell, cell.swept), colour[cell.first.defence], points)
        for cell in cells
        if (points := [(place[name], mean) for _, name in ranks if (mean := cell.mean("client", name))])
    ]
    if not any(len(curve.points) > 1 for curve in curves):
        return None
    return Curves(
        title, "Percentile", "Latency", "s", curves, tuple((place[name], f"{rank:g}") for rank, name in ranks)
    )


def _percentile(metric: str) -> float | None:
    match = re.fullmatch(r"latency_p(?!100$)(\d\d)[._]?(\d*)", metric)
    return float(f"{match[1]}.{match[2]}") if match else None


def _for_each_workload(
    study: Study,
    name: str,
    subject: str,
    caption: str,
    panel: Callable[[str, list[CellResult], dict[str, str]], Curves | None],
) -> Iterator[Figure]:
    colour = colours(study.cells)
    for workload, cells in _by_workload(study).items():
        first: dict[tuple[str, str], CellResult] = {}
        for cell in cells:
            first.setdefault((cell.set_name, cell.name), cell)
        cut = " Of a sweep, only the first point is shown." if len(first) < len(cells) else ""
        panels = [
            found
            for title, members in facets(first.values()).items()
            if (found := panel(title, members, colour))
        ]
        if panels:
            yield Figure(f"{name}-{workload}", f"{workload} {subject}", caption + cut, panels)


def _by_workload(study: Study) -> dict[str, list[CellResult]]:
    found = defaultdict(list)
    for cell in study.cells:
        if cell.valid and not cell.efficacy:
            found[cell.first.workload].append(cell)
    return found
