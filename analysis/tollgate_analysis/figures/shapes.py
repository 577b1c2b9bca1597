"""A figure as plain data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tollgate_analysis.cells import CellResult
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Value

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
PALETTE = ["#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#F0E442"]
GREY = "#8C8C8C"


@dataclass(frozen=True)
class Bar:
    group: str
    label: str
    colour: str
    estimate: Estimate | None
    parts: tuple[float, ...] = ()  # stacked, in the order of the panel's `parts`


@dataclass(frozen=True)
class Bars:
    title: str
    quantity: str
    unit: str
    bars: list[Bar]
    parts: tuple[str, ...] = ()
    ratios: bool = False


@dataclass(frozen=True)
class Curve:
    label: str
    colour: str
    points: list[tuple[float, Estimate]]
    level: bool = False  # one value that holds along the whole axis


@dataclass(frozen=True)
class Curves:
    title: str
    across: str
    quantity: str
    unit: str
    curves: list[Curve]
    ticks: tuple[tuple[float, str], ...] = ()


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    panels: Sequence[Bars | Curves]
    why_absent: str = ""  # why it has no panel


def facets(cells: Iterable[CellResult]) -> dict[str, list[CellResult]]:
    """Cells that may share an axis, by the title of their panel."""
    found = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (len(cell.set_name), cell.set_name, cell.emulated)):
        found[", ".join(filter(None, [cell.set_name, "Emulated VMs" * cell.emulated]))].append(cell)
    return found


def colours(cells: Iterable[CellResult]) -> dict[str, str]:
    """By defence. The first three keep their colours from one report to the next."""
    names = sorted({cell.first.defence for cell in cells} - {"none", "control"})
    order = dict.fromkeys(["suricata", "sniffer", "kmod", *names])
    return {"none": GREY, "control": "#BFBFBF"} | {name: PALETTE[n % 7] for n, name in enumerate(order)}


def label(cell: CellResult, params: dict[str, Value]) -> str:
    return ", ".join(filter(None, [cell.name, cell.settings(params), *cell.proof_marks]))
