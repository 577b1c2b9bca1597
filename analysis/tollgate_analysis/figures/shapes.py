"""A figure as plain data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tollgate_analysis.cells import CellResult
from tollgate_analysis.figures.styles import Style
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Value


@dataclass(frozen=True)
class Bar:
    group: str
    label: str
    style: Style
    estimate: Estimate | None
    parts: tuple[float, ...] = ()  # stacked, in the order of the panel's `parts`
    uncertain: bool = False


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
    style: Style
    points: list[tuple[float, Estimate]]
    level: bool = False  # one value that holds along the whole axis
    joined: bool = True  # False where nothing is known between the points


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
        found[", ".join(filter(None, [cell.set_name, "Emulated VMs" if cell.emulated else ""]))].append(cell)
    return found


def label(cell: CellResult, params: dict[str, Value]) -> str:
    return ", ".join(filter(None, [cell.name, cell.settings(params), *cell.proof_marks]))
