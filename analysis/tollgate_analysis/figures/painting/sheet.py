"""A sheet one column wide.

Everything is placed in inches by arithmetic. Matplotlib's own layout would draw each figure twice more, and a
report has dozens.
"""

import textwrap
from typing import Any

import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

WIDTH = 3.4  # inches, as are the next three: a column of a two-column paper
LINE = 0.125  # the height of a line of text
CHARACTER = 0.058  # a little more than the mean width of a character
AXIS = 0.40  # the height of tick labels and an axis title
WRAP = 26  # characters on a line of a label


class Sheet:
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
        """Draws a heading on a coloured band. Bold would embed a second font, which doubles a PDF's time."""
        height = LINE * lines(text, 2 * WRAP)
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


def legend(labels: list[str]) -> tuple[list[tuple[float, float, str]], int]:
    """The place of each entry, filling one line after another, and the number of lines."""
    places, x, line = [], WIDTH, -1
    for label in labels:
        wrapped = textwrap.wrap(label, 2 * WRAP) or [""]
        width = 0.32 + CHARACTER * len(label)
        if x + width > WIDTH:
            x, line = 0.08, line + 1
        places.append((x, LINE * (line + len(wrapped) / 2), "\n".join(wrapped)))
        x, line = x + width, line + len(wrapped) - 1
    return places, line + 1


def lines(label: str, width: int = WRAP) -> int:
    return max(1, len(textwrap.wrap(label, width)))
