"""Sweeps, time series and latency distributions."""

import bisect
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean

from tollgate_analysis import formats, intervals
from tollgate_analysis.cells import CellResult
from tollgate_analysis.figures import styles
from tollgate_analysis.figures.shapes import Curve, Curves, Figure, facets, label
from tollgate_analysis.figures.styles import Styles
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.quantities import OVER_TIME
from tollgate_analysis.records import Histogram, Series, Value
from tollgate_analysis.study import Study

# Even steps up to the median. After that, ten steps from 90 to 99, ten from 99 to 99.9, and so on.
_PERCENTILES = [1, 5, 10, 20, 30, 40, 50, *(100 - 10 ** (n / 10) for n in range(16, -21, -1))]
_TICKS = (0, 50, 90, 99, 99.9, 99.99)
_RATES = {"B": (8, "bit/s"), "s": (1, "CPUs")}  # by a total's unit: the factor and unit of its rate


def sweeps(study: Study) -> list[Figure]:
    style = styles.of(study)
    order = {results.name: results.parameters for results in study.sets}
    figures = []
    for workload, cells in _by_workload(study).items():
        for name in sorted({name for cell in cells for name in cell.swept}):
            panels = [
                _sweep(
                    title, members, name, _axis_title(study, name), order[members[0].set_name][name], style
                )
                for title, members in facets(cells).items()
                if len({cell.swept[name] for cell in members if name in cell.swept}) > 1
            ]
            caption = (
                "With 95% intervals. A level line is a configuration that the parameter does not affect."
            )
            if panels:
                figures.append(
                    Figure(
                        f"sweep-{workload}-{name}",
                        f"{cells[0].workload} over {study.view.labels.get(name, name)}",
                        caption,
                        panels,
                    )
                )
    return figures or [Figure("sweep", "Sweeps", "", [], "no parameter was given several values")]


def _axis_title(study: Study, name: str) -> str:
    """The user's label, or else the first sentence of the parameter's description, with its unit."""
    legend = next((each.run.legends[name] for each in study.folders if name in each.run.legends), None)
    description = re.split(r"(?<!\.[a-z])\.(?: |$)", legend.description)[0] if legend else ""
    title = study.view.labels.get(name) or description or name
    return f"{title} ({legend.unit})" if legend and legend.unit else title


def _sweep(
    title: str, cells: list[CellResult], name: str, across: str, values: list[Value], style: Styles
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
            style(line[0]),
            sorted(
                ((place[cell.swept.get(name, values[0])], cell.value) for cell in line if cell.value),
                key=lambda point: point[0],
            ),
            level=name not in line[0].swept,
        )
        for text, line in lines.items()
    ]
    ticks = tuple(sorted((x, formats.plain(value)) for value, x in place.items()))
    return Curves(title, across, formats.metric(cells[0].first.headline), cells[0].unit, curves, ticks)


def time_series(study: Study) -> list[Figure]:
    caption = "The mean of the valid trials at each moment of the timed window, with 95% intervals."
    figures = list(_for_each_workload(study, "series", "over time", caption, _over_time))
    return figures or [Figure("series", "Time series", "", [], "no trial recorded one")]


def _over_time(title: str, cells: list[CellResult], style: Styles) -> Curves | None:
    for key, quantity in OVER_TIME.items():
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
        factor, unit = _RATES.get(recorded[0].unit, (0, recorded[0].unit))
        curves = [
            Curve(label(cell, cell.swept), style(cell), _mean_series(series, factor))
            for cell, series in found.items()
            if series
        ]
        return Curves(title, "Seconds into the timed window", quantity, unit, curves)
    return None


def _mean_series(series: list[Series], factor: float) -> list[tuple[float, Estimate]]:
    """With a `factor`, each value is a total over its interval, and is turned into a rate and scaled."""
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
        "Each percentile is averaged over the valid trials, with its 95% interval. Points without a line "
        "are all that the tool reports."
    )
    figures = list(_for_each_workload(study, "latency", "latency distribution", caption, _distribution))
    return figures or [Figure("latency", "Latency distributions", "", [], "no workload reported percentiles")]


def _distribution(title: str, cells: list[CellResult], style: Styles) -> Curves | None:
    curves = []
    ranks: set[float] = set()
    for cell in cells:
        histograms = [sample.trial.latencies for sample in cell.valid if sample.trial.latencies]
        points = _from_histograms(histograms) if histograms else _from_metrics(cell)
        if points:
            placed = [(_nines(rank), mean) for rank, mean in points]
            curves.append(Curve(label(cell, cell.swept), style(cell), placed, joined=bool(histograms)))
            last = points[-1][0]
            ranks |= (
                {tick for tick in _TICKS if tick <= last + 1e-9} if histograms else {r for r, _ in points}
            )
    if not any(len(curve.points) > 1 for curve in curves):
        return None
    ticks = tuple((_nines(rank), f"{rank:g}") for rank in sorted(ranks))
    return Curves(title, "Percentile", "Latency", "s", curves, ticks)


def _nines(percentile: float) -> float:
    """A place on the axis: 1 for 90, 2 for 99 and 3 for 99.9, so that the tail gets room."""
    return -math.log10(1 - percentile / 100)


def _from_histograms(histograms: list[Histogram]) -> list[tuple[float, Estimate]]:
    """Latency by percentile, as far into the tail as the trial with the fewest requests has samples."""
    totals = [list(itertools.accumulate(each.counts)) for each in histograms]
    fewest = min(each[-1] for each in totals)
    points = []
    for rank in _PERCENTILES:
        if fewest * (1 - rank / 100) < 1 - 1e-9:
            break
        values = [
            each.seconds[bisect.bisect_left(total, total[-1] * rank / 100 - 1e-6)]
            for each, total in zip(histograms, totals, strict=True)
        ]
        if mean := intervals.geometric(values):
            points.append((rank, mean))
    return points


def _from_metrics(cell: CellResult) -> list[tuple[float, Estimate]]:
    names = {name for sample in cell.valid for _, name in sample.metrics}
    ranks = sorted((rank, name) for name in names if (rank := _percentile(name)))
    return [(rank, mean) for rank, name in ranks if (mean := cell.mean("client", name))]


def _percentile(metric: str) -> float | None:
    match = re.fullmatch(r"latency_p(?!100$)(\d\d)[._]?(\d*)", metric)
    return float(f"{match[1]}.{match[2]}") if match else None


def _for_each_workload(
    study: Study,
    name: str,
    subject: str,
    caption: str,
    panel: Callable[[str, list[CellResult], Styles], Curves | None],
) -> Iterator[Figure]:
    style = styles.of(study)
    for workload, cells in _by_workload(study).items():
        first: dict[tuple[str, str], CellResult] = {}
        for cell in cells:
            first.setdefault((cell.set_name, cell.name), cell)
        cut = " Of a sweep, only the first point is shown." if len(first) < len(cells) else ""
        panels = [
            found
            for title, members in facets(first.values()).items()
            if (found := panel(title, members, style))
        ]
        if panels:
            yield Figure(f"{name}-{workload}", f"{cells[0].workload} {subject}", caption + cut, panels)


def _by_workload(study: Study) -> dict[str, list[CellResult]]:
    found = defaultdict(list)
    for cell in study.cells:
        if cell.valid and not cell.efficacy:
            found[cell.first.workload].append(cell)
    return found
