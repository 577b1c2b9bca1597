"""Paints a panel of bars."""

import textwrap
from collections import defaultdict

from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.markers import CARETLEFT, CARETRIGHT

from tollgate_analysis import formats
from tollgate_analysis.figures.painting.scales import axis_title, extent, mark, scaled_unit
from tollgate_analysis.figures.painting.sheet import AXIS, CHARACTER, LINE, WIDTH, WRAP, Sheet, legend, lines
from tollgate_analysis.figures.shapes import Bar, Bars
from tollgate_analysis.figures.styles import PALETTE
from tollgate_analysis.intervals import Estimate


def height(panel: Bars) -> float:
    headings = sum(lines(group, 2 * WRAP) for group, _ in _groups(panel))
    rows = headings + sum(lines(bar.label) for bar in panel.bars)
    return LINE * (rows + legend(list(panel.parts))[1]) + AXIS


def _groups(panel: Bars) -> list[tuple[str, list[Bar]]]:
    groups = defaultdict(list)
    for bar in panel.bars:
        groups[bar.group].append(bar)
    return list(groups.items())


def paint(sheet: Sheet, panel: Bars, top: float) -> None:
    estimates = [bar.estimate for bar in panel.bars if bar.estimate]
    divisor, unit = scaled_unit(estimates, panel.unit)
    left = 0.16 + CHARACTER * max(
        len(line) for bar in panel.bars for line in textwrap.wrap(bar.label, WRAP) or [""]
    )
    rows: list[tuple[float, Bar, Estimate]] = []
    y = 0.0
    for group, bars in _groups(panel):
        sheet.heading(top + y, group, "#ECECEC")
        y += LINE * lines(group, 2 * WRAP)
        for bar in bars:
            middle = y + LINE * lines(bar.label) / 2
            y += LINE * lines(bar.label)
            sheet.text(0.1, top + middle, "\n  ".join(textwrap.wrap(bar.label, WRAP)))
            ink = "#6B6B6B" if bar.uncertain else "black"
            sheet.text(WIDTH - 0.03, top + middle, _value(bar, divisor, panel.ratios), ha="right", color=ink)
            if bar.estimate:
                rows.append((middle, bar, bar.estimate))
    axes = sheet.axes(left, top, WIDTH - 0.55, y)
    axes.set_ylim(y, 0)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    low, high, log = extent(estimates, panel.unit, panel.ratios, stacked=bool(panel.parts))
    mark(axes.xaxis, axes.set_xscale, low, high, log, divisor)
    axes.set_xlim(low, high)
    title = axis_title(panel.quantity, unit, log)
    sheet.text(
        min((left + WIDTH - 0.55) / 2, WIDTH - CHARACTER * len(title) / 2), top + y + 0.27, title, ha="center"
    )
    if panel.ratios:
        axes.axvline(1, color="black", linewidth=0.6)
    elif low < 0:
        axes.axvline(0, color="black", linewidth=0.6)
    spans = [
        [(each.low, y), (each.high, y)]
        for y, _, each in rows
        if each.low is not None and each.high is not None
    ]
    axes.add_collection(LineCollection(spans, colors="black", linewidths=0.7, zorder=3), autolim=False)
    for marker, end, cut in (
        (CARETLEFT, low, [y for y, _, each in rows if each.low is not None and each.low < low]),
        (CARETRIGHT, high, [y for y, _, each in rows if each.high is not None and each.high > high]),
    ):
        if cut:  # the interval goes on past the axis
            axes.plot([end] * len(cut), cut, marker=marker, markersize=3, linestyle="", color="black")
    if log or panel.ratios:
        # Draw points, since a bar's length means nothing on a logarithmic or ratio axis.
        for style, hollow in dict.fromkeys((bar.style, bar.uncertain) for _, bar, _ in rows):
            points = [
                (each.value, y) for y, bar, each in rows if (bar.style, bar.uncertain) == (style, hollow)
            ]
            axes.plot(
                *zip(*points, strict=True),
                linestyle="",
                marker=style.marker,
                markersize=4,
                color=style.colour,
                markerfacecolor="white" if hollow else style.colour,
                markeredgewidth=0.8,
                zorder=4,
            )
    else:
        axes.add_collection(_boxes(rows), autolim=False)
    for (x, below, text), colour in zip(legend(list(panel.parts))[0], PALETTE, strict=False):
        sheet.key(x, top + y + AXIS + below, text, color=colour, linewidth=5, solid_capstyle="butt")


def _value(bar: Bar, divisor: float, ratio: bool) -> str:
    if bar.estimate is None:
        return "unknown"
    value = bar.estimate.value / divisor
    return formats.factor(value, bar.uncertain) if ratio else formats.number(value)


def _boxes(rows: list[tuple[float, Bar, Estimate]]) -> PolyCollection:
    boxes, fills = [], []
    for y, bar, estimate in rows:
        start = 0.0
        for length, fill in (
            zip(bar.parts, PALETTE, strict=False) if bar.parts else [(estimate.value, bar.style.colour)]
        ):
            above, below, end = y - LINE * 0.36, y + LINE * 0.36, start + length
            boxes.append([(start, above), (end, above), (end, below), (start, below)])
            fills.append(fill)
            start = end
    return PolyCollection(boxes, facecolors=fills, linewidths=0, zorder=2)
