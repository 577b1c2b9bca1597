"""A colour and a marker for each defence, so that figures also read in grey and without colour vision."""

import colorsys
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tollgate_analysis.cells import CellResult
from tollgate_analysis.study import Study


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str  # as matplotlib names them


Styles = Callable[[CellResult], Style]

# Okabe and Ito's colours, for the parts of a stacked bar.
PALETTE = ["#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"]

# These keep their style from one report to the next.
_FIXED = {
    "none": Style("#8C8C8C", "o"),
    "control": Style("#BFBFBF", "H"),
    "suricata": Style("#D55E00", "s"),
    "sniffer": Style("#0072B2", "D"),
    "kmod": Style("#009E73", "^"),
}
# From Okabe and Ito's palette and Paul Tol's, without those that could pass for one of the above.
_COLOURS = ["#CC79A7", "#332288", "#999933", "#882255", "#56B4E9", "#000000", "#AA4499", "#DDCC77"]
_MARKERS = "vPX<>*pd"


def of(study: Study) -> Styles:
    """Assigns styles over all that was measured, so that a defence looks the same in every selection."""
    names = sorted({_subject(cell) for results in study.sets for cell in results.measured} - _FIXED.keys())
    styles = _FIXED | dict(zip(names, _spare(), strict=False))
    return lambda cell: styles[_subject(cell)]


def _subject(cell: CellResult) -> str:
    """What a style stands for: the defence, or the platform for a sandbox such as gvisor/none."""
    return cell.setup if cell.first.kind == "baseline" and cell.undefended else cell.first.defence


def _spare() -> Iterator[Style]:
    yield from map(Style, _COLOURS, _MARKERS)
    for number in itertools.count(1):
        # Steps of the golden ratio keep any number of hues apart. Orange is Suricata's.
        red, green, blue = colorsys.hls_to_rgb(0.15 + 0.8 * (number * 0.618034 % 1), 0.38, 0.7)
        colour = "#" + "".join(f"{round(255 * part):02X}" for part in (red, green, blue))
        yield Style(colour, f"${number}$")
