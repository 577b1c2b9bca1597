"""Turns a figure into files."""

import io
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import matplotlib.style

from tollgate_analysis.figures.painting import bars, curves, font
from tollgate_analysis.figures.painting.sheet import LINE, Sheet
from tollgate_analysis.figures.shapes import Bars, Curves, Figure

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


def render(figure: Figure, kinds: Sequence[str]) -> dict[str, bytes]:
    """The figure's file in each of `kinds`: svg, pdf or png."""
    files = {}
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        heights = [_height(panel) for panel in figure.panels]
        sheet = Sheet(sum(heights))
        for index, panel in enumerate(figure.panels):
            top = sum(heights[:index]) + 0.04
            if panel.title:
                sheet.heading(top, panel.title, "#FBE6B8")
                top += LINE * 1.2
            if isinstance(panel, Bars):
                bars.paint(sheet, panel, top)
            else:
                curves.paint(sheet, panel, top)
        for kind in kinds:
            file = io.BytesIO()
            with font.reduced(sheet.figure) if kind == "pdf" else nullcontext():
                sheet.figure.savefig(file, format=kind, **_OPTIONS[kind])
            files[kind] = file.getvalue()
    return files


def _height(panel: Bars | Curves) -> float:
    body = bars.height(panel) if isinstance(panel, Bars) else curves.height(panel)
    return 0.08 + (LINE * 1.2 if panel.title else 0) + body
