"""Orders a plan's cells into boots and shuffled blocks."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from tollgate.model.cell import Cell
from tollgate.model.definitions import ROLES
from tollgate.planning.selection import Selection
from tollgate_analysis.records import Trial

C = TypeVar("C", bound=Cell)


@dataclass(frozen=True)
class Batch(Generic[C]):
    """The trials between one start and stop of a defence."""

    block: int
    cells: list[C]


def _group(cells: Iterable[C], key: Callable[[Cell], Hashable]) -> list[list[C]]:
    groups: dict[Hashable, list[C]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return list(groups.values())


def boots(selection: Selection) -> list[list[Cell]]:
    """The cells that share a testbed: a platform with one allotment of CPUs and memory."""
    return _group(selection.share, lambda cell: (cell.platform, cell.owned_by(*ROLES)))


def side_by_side(selection: Selection) -> list[list[list[Cell]]]:
    """The boots that stay up together and take turns block by block, so that drift falls on all alike.

    They are a platform and its baselines, or every platform of a suite that compares them.
    """
    known, suite = selection.catalogue.all, selection.request.suite
    together: dict[Hashable, list[list[Cell]]] = {}
    for cells in boots(selection):
        plainest = cells[0].platform
        while baseline := known.platforms[plainest].baseline:
            plainest = baseline
        family = None if suite and known.suites[suite].side_by_side else plainest
        together.setdefault((family, cells[0].owned_by(*ROLES)), []).append(cells)
    return list(together.values())


def block(cells: Sequence[C], number: int, seed: int) -> list[Batch[C]]:
    """Starts each defence once, in an order that depends on the seed and the block alone."""
    chance = random.Random(f"{seed}/{cells[0].platform}/{number}")
    groups = _group(
        cells, lambda cell: (cell.kind, cell.defences, cell.link, cell.owned_by("rules", *cell.defences))
    )
    chance.shuffle(groups)
    for group in groups:
        chance.shuffle(group)
    return [Batch(number, group) for group in groups]


def _lacking(cell: Cell, boot: str | None, trials: Mapping[str, list[Trial]]) -> set[str]:
    """Which of the cell's baseline and control have no trial on this boot yet."""
    return {
        reference.key
        for reference in (cell.baseline, cell.control)
        if reference and reference.platform == cell.platform
        # A baseline or control that failed is not tried again: it may be what ended the boot.
        if not any(trial.boot == boot or not trial.valid for trial in trials[reference.key])
    }


def next_batch(batches: Sequence[Batch[C]], stored: Sequence[Trial], boot: str | None) -> Batch[C] | None:
    """What is left of the first unfinished batch of a block.

    Every ratio has both its sides from one boot. So a new boot in the middle of a block starts with the
    baselines and controls, and repeats a trial whose own boot ended before they had run.
    """
    trials: dict[str, list[Trial]] = defaultdict(list)
    for trial in stored:
        if trial.trial == batches[0].block:
            trials[trial.cell].append(trial)
    broken = any(
        trial.boot != boot and trial.platform == batches[0].cells[0].platform
        for repeats in trials.values()
        for trial in repeats
    )
    wanted: set[str] = set()
    for cell in (cell for batch in batches for cell in batch.cells):
        own = trials[cell.key]
        if not any(not trial.valid or not _lacking(cell, trial.boot, trials) for trial in own):
            wanted |= _lacking(cell, boot, trials)
            if not any(trial.boot == boot for trial in own):
                wanted.add(cell.key)
    for batch in sorted(batches, key=lambda batch: broken and batch.cells[0].kind == "defence"):
        if cells := [cell for cell in batch.cells if cell.key in wanted]:
            return Batch(batch.block, cells)
    return None
