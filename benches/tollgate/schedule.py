"""Orders a plan's cells into boots and shuffled blocks, and estimates how long they take."""

import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from tollgate_analysis.records import Trial

from tollgate.definitions import ROLES
from tollgate.plan import Cell, Plan


@dataclass(frozen=True)
class Stint:
    """The trials between one start and stop of a defence."""

    block: int
    cells: list[Cell]


def _group(cells: Iterable[Cell], key: Callable[[Cell], Hashable]) -> list[list[Cell]]:
    groups: dict[Hashable, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return list(groups.values())


def boots(plan: Plan) -> list[list[Cell]]:
    """The cells that share a testbed: a platform with one allotment of CPUs and memory."""
    return _group(plan.cells, lambda cell: (cell.platform, cell.owned_by(*ROLES)))


def block(cells: Sequence[Cell], number: int, seed: int) -> list[Stint]:
    """Starts each defence once, in an order that depends on the seed and the block alone."""
    chance = random.Random(f"{seed}/{cells[0].platform}/{number}")
    groups = _group(
        cells, lambda cell: (cell.kind, cell.defences, cell.link, cell.owned_by("rules", *cell.defences))
    )
    chance.shuffle(groups)
    for group in groups:
        chance.shuffle(group)
    return [Stint(number, group) for group in groups]


def next_stint(stints: Sequence[Stint], stored: Sequence[Trial], boot: str | None) -> Stint | None:
    """What is left of the first unfinished stint of a block.

    After a new boot, the baselines and controls of the cells that are left are measured again, so that every
    ratio has both its sides from one boot.
    """
    latest = {trial.cell: trial for trial in stored if trial.trial == stints[0].block}
    left = [cell for stint in stints for cell in stint.cells if cell.key not in latest]
    on_this_boot = [
        cell
        for stint in stints
        for cell in stint.cells
        if cell.key in latest and latest[cell.key].boot == boot
    ]
    wanted = {cell.key for cell in left}
    for cell in left + on_this_boot:
        for reference in (cell.baseline, cell.control):
            # One that failed is not tried again: it may be what ended the boot.
            if reference and (trial := latest.get(reference.key)) and trial.valid and trial.boot != boot:
                wanted.add(reference.key)
    for stint in stints:
        if cells := [cell for cell in stint.cells if cell.key in wanted]:
            return Stint(stint.block, cells)
    return None
