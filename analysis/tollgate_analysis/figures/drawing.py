"""Paints a figure one column wide.

Everything is placed in inches by arithmetic. Matplotlib's own layout would draw each figure twice more, and a
report has dozens.
"""

import io
import math
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import median_high
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.markers import CARETLEFT, CARETRIGHT
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from tollgate_analysis import formats
from tollgate_analysis.figures.shapes import PALETTE, Bar, Bars, Curves, Figure
from tollgate_analysis.intervals import Estimate

WIDTH = 3.4  # a column of a two-column paper
LINE = 0.125  # a line of text
CHARACTER = 0.058  # the mean width of one, generously
AXIS = 0.40  # tick labels and an axis title
PLOT = 1.35  # the height of a panel of curves
WRAP = 26

_STYLE = {
    "font.size": 7,
    "text.parse_math": False,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.5,
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "tollgate",
    "savefig.dpi": 300,
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}
_MARKERS = "osD^vP<X>"


def render(figure: Figure, kinds: Sequence[str]) -> dict[str, bytes]:
    """The figure's file in each of `kinds`: svg, pdf or png."""
    files = {}
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        heights = [_height(panel) for panel in figure.panels]
        sheet = _Sheet(sum(heights))
        for index, panel in enumerate(figure.panels):
            top = sum(heights[:index]) + 0.04
            if panel.title:
                sheet.heading(top, panel.title, "#FBE6B8")
                top += LINE * 1.2
            if isinstance(panel, Bars):
                _bars(sheet, panel, top)
            else:
                _curves(sheet, panel, top)
        for kind in kinds:
            file = io.BytesIO()
            sheet.figure.savefig(file, format=kind, **_OPTIONS[kind])
            files[kind] = file.getvalue()
    return files


class _Sheet:
    """Coordinates in inches from the top left."""

    def __init__(self, height: float) -> None:
        self.height = height
        self.figure = matplotlib.figure.Figure(figsize=(WIDTH, height))

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(
            x / WIDTH,
            1 - y / self.height,
            text,
            va="center_baseline" if "\n" not in text else "center",
            **style,
        )

    def heading(self, top: float, text: str, colour: str) -> None:
        """On a band and not in bold, since embedding a second font doubles the time that a PDF takes."""
        height = LINE * _lines(text, 2 * WRAP)
        corner, band = (0, 1 - (top + height - 0.005) / self.height), (height - 0.01) / self.height
        self.figure.add_artist(Rectangle(corner, 1, band, facecolor=colour, linewidth=0))
        self.text(0.04, top + height / 2, textwrap.fill(text, 2 * WRAP))

    def axes(self, left: float, top: float, right: float, height: float) -> Axes:
        bottom = 1 - (top + height) / self.height
        return self.figure.add_axes((left / WIDTH, bottom, (right - left) / WIDTH, height / self.height))

    def key(self, x: float, y: float, text: str, **style: Any) -> None:
        xs, ys = [(x + step) / WIDTH for step in (0, 0.08, 0.16)], [1 - y / self.height] * 3
        self.figure.add_artist(Line2D(xs, ys, markevery=[1], **style))
        self.text(x + 0.21, y, text)


def _height(panel: Bars | Curves) -> float:
    if isinstance(panel, Bars):
        headings = sum(_lines(group, 2 * WRAP) for group, _ in _groups(panel))
        body = LINE * (headings + sum(_lines(bar.label) for bar in panel.bars))
    else:
        body = PLOT + 0.06
    return 0.08 + LINE * 1.2 * bool(panel.title) + body + AXIS + LINE * _legend(_keys(panel))[1]


def _keys(panel: Bars | Curves) -> list[str]:
    return list(panel.parts) if isinstance(panel, Bars) else [curve.label for curve in panel.curves]


def _legend(labels: list[str]) -> tuple[list[tuple[float, float, str]], int]:
    """Where each key goes, flowing like words, and the lines that this takes."""
    places, x, line = [], WIDTH, -1
    for label in labels:
        wrapped = textwrap.wrap(label, 2 * WRAP) or [""]
        width = 0.32 + CHARACTER * len(label)
        if x + width > WIDTH:
            x, line = 0.08, line + 1
        places.append((x, LINE * (line + len(wrapped) / 2), "\n".join(wrapped)))
        x, line = x + width, line + len(wrapped) - 1
    return places, line + 1


def _lines(label: str, width: int = WRAP) -> int:
    return max(1, len(textwrap.wrap(label, width)))


def _groups(panel: Bars) -> list[tuple[str, list[Bar]]]:
    groups = defaultdict(list)
    for bar in panel.bars:
        groups[bar.group].append(bar)
    return list(groups.items())


def _bars(sheet: _Sheet, panel: Bars, top: float) -> None:
    estimates = [bar.estimate for bar in panel.bars if bar.estimate]
    divisor, unit = _unit(estimates, panel.unit)
    left = 0.16 + CHARACTER * max(
        len(line) for bar in panel.bars for line in textwrap.wrap(bar.label, WRAP) or [""]
    )
    rows: list[tuple[float, Bar, Estimate]] = []
    y = 0.0
    for group, bars in _groups(panel):
        sheet.heading(top + y, group, "#ECECEC")
        y += LINE * _lines(group, 2 * WRAP)
        for bar in bars:
            middle = y + LINE * _lines(bar.label) / 2
            y += LINE * _lines(bar.label)
            sheet.text(0.1, top + middle, "\n  ".join(textwrap.wrap(bar.label, WRAP)))
            value = formats.number(bar.estimate.value / divisor) if bar.estimate else "unknown"
            sheet.text(WIDTH - 0.03, top + middle, value + formats.TIMES * panel.ratios, ha="right")
            if bar.estimate:
                rows.append((middle, bar, bar.estimate))
    axes = sheet.axes(left, top, WIDTH - 0.55, y)
    axes.set_ylim(y, 0)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    low, high, log = _extent(estimates, panel.unit, panel.ratios, stacked=bool(panel.parts))
    _scale(axes.xaxis, axes.set_xscale, low, high, log, divisor)
    axes.set_xlim(low, high)
    title = _title(panel.quantity, unit, log)
    sheet.text(
        min((left + WIDTH - 0.55) / 2, WIDTH - CHARACTER * len(title) / 2), top + y + 0.27, title, ha="center"
    )
    if panel.ratios:
        axes.axvline(1, color="black", linewidth=0.6)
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
        # A bar's length means nothing on these axes.
        xs, ys = [each.value for _, _, each in rows], [y for y, _, _ in rows]
        axes.scatter(xs, ys, s=16, c=[bar.colour for _, bar, _ in rows], linewidths=0, zorder=4)
    else:
        axes.add_collection(_boxes(rows), autolim=False)
    for (x, below, text), colour in zip(_legend(_keys(panel))[0], PALETTE, strict=False):
        sheet.key(x, top + y + AXIS + below, text, color=colour, linewidth=5, solid_capstyle="butt")


def _boxes(rows: list[tuple[float, Bar, Estimate]]) -> PolyCollection:
    boxes, fills = [], []
    for y, bar, estimate in rows:
        start = 0.0
        for length, fill in (
            zip(bar.parts, PALETTE, strict=False) if bar.parts else [(estimate.value, bar.colour)]
        ):
            above, below, end = y - LINE * 0.36, y + LINE * 0.36, start + length
            boxes.append([(start, above), (end, above), (end, below), (start, below)])
            fills.append(fill)
            start = end
    return PolyCollection(boxes, facecolors=fills, linewidths=0, zorder=2)


def _curves(sheet: _Sheet, panel: Curves, top: float) -> None:
    estimates = [estimate for curve in panel.curves for _, estimate in curve.points]
    divisor, unit = _unit(estimates, panel.unit)
    axes = sheet.axes(0.62, top + 0.06, WIDTH - 0.16, PLOT)
    low, high, log = _extent(estimates, panel.unit)
    _scale(axes.yaxis, axes.set_yscale, low, high, log, divisor)
    axes.set_ylim(low, high)
    title = textwrap.fill(_title(panel.quantity, unit, log), WRAP)
    sheet.figure.text(
        0.14 / WIDTH, 1 - (top + 0.06 + PLOT / 2) / sheet.height, title, rotation=90, ha="center", va="center"
    )
    sheet.text((0.62 + WIDTH - 0.16) / 2, top + PLOT + 0.33, panel.across, ha="center")
    across = [x for x, _ in panel.ticks] or [x for curve in panel.curves for x, _ in curve.points]
    first, last = min(across), max(across)
    if panel.ticks:
        logarithmic = first > 0 and last / first >= 16
        if logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xticks(*zip(*_spaced(panel.ticks, math.log if logarithmic else float), strict=True))
    places = _legend(_keys(panel))[0]
    for index, (curve, (x, below, text)) in enumerate(zip(panel.curves, places, strict=True)):
        points = [(x, curve.points[0][1]) for x in (first, last)] if curve.level else curve.points
        style: dict[str, Any] = {
            "color": curve.colour,
            "linewidth": 1,
            "linestyle": "--" if curve.level else "-",
            "marker": "" if curve.level else _MARKERS[index % len(_MARKERS)],
            "markersize": 3,
        }
        xs = [x for x, _ in points]
        axes.plot(xs, [each.value for _, each in points], markevery=max(1, len(xs) // 10), **style)
        lows = [each.value if each.low is None else max(each.low, low) for _, each in points]
        highs = [each.value if each.high is None else min(each.high, high) for _, each in points]
        band = [*zip(xs, lows, strict=True), *reversed(list(zip(xs, highs, strict=True)))]
        axes.add_collection(
            PolyCollection([band], color=curve.colour, alpha=0.15, linewidths=0.5), autolim=False
        )
        sheet.key(x, top + 0.06 + PLOT + AXIS + below, text, **style)


def _spaced(ticks: Sequence[tuple[float, str]], place: Callable[[float], float]) -> list[tuple[float, str]]:
    """The ticks whose labels keep clear of each other."""
    inches = (WIDTH - 1) / (place(ticks[-1][0]) - place(ticks[0][0]) or 1)
    kept = [ticks[0]]
    for x, text in ticks[1:]:
        if (place(x) - place(kept[-1][0])) * inches > CHARACTER * (len(text) + len(kept[-1][1]) + 2) / 2:
            kept.append((x, text))
    return kept


def _extent(
    estimates: Iterable[Estimate], unit: str, ratios: bool = False, stacked: bool = False
) -> tuple[float, float, bool]:
    """An axis's ends, and whether it is logarithmic. A very wide interval runs off it."""
    estimates = list(estimates)
    values = [estimate.value for estimate in estimates] + [1.0] * ratios
    least, most = min(values), max(values)
    lowest = min([least, *(estimate.low for estimate in estimates if estimate.low is not None)])
    highest = max([most, *(estimate.high for estimate in estimates if estimate.high is not None)])
    if ratios or (least > 0 and most / least > 30 and unit != "%" and not stacked):
        return max(lowest, least / 3) / 1.15, min(highest, most * 3) * 1.15, True
    return min(0, least), min(highest, most * 2) * 1.04 or 1, False


def _scale(
    axis: Axis, set_scale: Callable[[str], None], low: float, high: float, log: bool, divisor: float
) -> None:
    if log:
        set_scale("log")
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        choices = [(1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8, 9), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)]
        options = [
            [step * 10.0**n for n in decades for step in steps if low <= step * 10.0**n <= high]
            for steps in choices
        ]
        ticks = next(
            (ticks for ticks in options if len(ticks) <= 5), options[-1][:: len(options[-1]) // 5 + 1]
        )
    else:
        ticks = [
            tick
            for tick in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
            if low <= tick <= high
        ]
    axis.set_ticks(ticks)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value / divisor:g}"))
    axis.grid(visible=True)


def _unit(estimates: list[Estimate], unit: str) -> tuple[float, str]:
    return formats.scale(
        median_high([estimate.value for estimate in estimates if estimate.value] or [0]), unit
    )


def _title(quantity: str, unit: str, log: bool) -> str:
    details = ", ".join(filter(None, ["per second" if unit == "/s" else unit, "log scale" * log]))
    return quantity[:1].upper() + quantity[1:] + (f" ({details})" if details else "")
