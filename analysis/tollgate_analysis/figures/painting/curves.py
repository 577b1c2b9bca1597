"""Paints a panel of curves."""

import math
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.collections import PolyCollection
from matplotlib.ticker import NullLocator

from tollgate_analysis.figures.painting.scales import axis_title, extent, mark, scaled_unit
from tollgate_analysis.figures.painting.sheet import AXIS, CHARACTER, LINE, WIDTH, WRAP, Sheet, legend, lines
from tollgate_analysis.figures.shapes import Curves

PLOT = 1.35  # the height of the axes
ACROSS = 46  # characters on a line of the horizontal axis's title
# For the same defence on several platforms, or at several points of another sweep.
_DASHES = ["-", (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)), (0, (1, 3))]


def height(panel: Curves) -> float:
    return _legend_top(panel) + LINE * legend([curve.label for curve in panel.curves])[1]


def _legend_top(panel: Curves) -> float:
    return PLOT + 0.06 + AXIS + LINE * (lines(panel.across, ACROSS) - 1)


def paint(sheet: Sheet, panel: Curves, top: float) -> None:
    estimates = [estimate for curve in panel.curves for _, estimate in curve.points]
    divisor, unit = scaled_unit(estimates, panel.unit)
    axes = sheet.axes(0.62, top + 0.06, WIDTH - 0.16, PLOT)
    low, high, log = extent(estimates, panel.unit)
    mark(axes.yaxis, axes.set_yscale, low, high, log, divisor)
    axes.set_ylim(low, high)
    title = textwrap.fill(axis_title(panel.quantity, unit, log), WRAP)
    sheet.figure.text(
        0.14 / WIDTH, 1 - (top + 0.06 + PLOT / 2) / sheet.height, title, rotation=90, ha="center", va="center"
    )
    middle = top + PLOT + 0.33 + LINE * (lines(panel.across, ACROSS) - 1) / 2
    sheet.text((0.62 + WIDTH - 0.16) / 2, middle, textwrap.fill(panel.across, ACROSS), ha="center")
    across = [x for x, _ in panel.ticks] or [x for curve in panel.curves for x, _ in curve.points]
    first, last = min(across), max(across)
    if panel.ticks:
        logarithmic = first > 0 and last / first >= 16
        if logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xticks(*zip(*_spaced(panel.ticks, math.log if logarithmic else float), strict=True))
    places = legend([curve.label for curve in panel.curves])[0]
    for index, (curve, (x, below, text)) in enumerate(zip(panel.curves, places, strict=True)):
        points = [(x, curve.points[0][1]) for x in (first, last)] if curve.level else curve.points
        earlier = sum(other.style == curve.style for other in panel.curves[:index])
        dashes = "--" if curve.level and not earlier else _DASHES[earlier % len(_DASHES)]
        style: dict[str, Any] = {
            "color": curve.style.colour,
            "linewidth": 1,
            "linestyle": dashes if curve.joined else "",
            "marker": curve.style.marker,
            "markerfacecolor": "white" if earlier % 2 else curve.style.colour,
            "markeredgewidth": 0.7,
            "markersize": 3,
        }
        xs = [x for x, _ in points]
        axes.plot(xs, [each.value for _, each in points], markevery=max(1, len(xs) // 7), **style)
        lows = [each.value if each.low is None else max(each.low, low) for _, each in points]
        highs = [each.value if each.high is None else min(each.high, high) for _, each in points]
        if curve.joined:
            band = [*zip(xs, lows, strict=True), *reversed(list(zip(xs, highs, strict=True)))]
            shade = PolyCollection([band], color=curve.style.colour, alpha=0.15, linewidths=0.5)
            axes.add_collection(shade, autolim=False)
        else:
            axes.vlines(xs, lows, highs, color=curve.style.colour, linewidth=0.7)
        sheet.key(x, top + _legend_top(panel) + below, text, **style)


def _spaced(ticks: Sequence[tuple[float, str]], place: Callable[[float], float]) -> list[tuple[float, str]]:
    """The ticks whose labels keep clear of each other."""
    inches = (WIDTH - 1) / (place(ticks[-1][0]) - place(ticks[0][0]) or 1)
    kept = [ticks[0]]
    for x, text in ticks[1:]:
        if (place(x) - place(kept[-1][0])) * inches > CHARACTER * (len(text) + len(kept[-1][1]) + 2) / 2:
            kept.append((x, text))
    return kept
