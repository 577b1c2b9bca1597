"""How long a plan takes: its timed windows, and allowances for what surrounds them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tollgate.model.cell import Cell
from tollgate.model.conventions import PROOF_SHARE
from tollgate.planning import schedule
from tollgate.planning.selection import Selection


@dataclass(frozen=True)
class Allowance:
    """The seconds that each step takes, as measured on a host with two cores."""

    boot: float
    start: float  # of a defence
    trial: float
    prepare: float
    marking: float  # of the workload's flows, beyond the time to get deep into them


NATIVE = Allowance(boot=1.5, start=0.5, trial=0.35, prepare=0.5, marking=0.6)
EMULATED = Allowance(boot=14, start=3, trial=2.5, prepare=5, marking=6)
LAG = 1.5  # the wait for counters that are published late


class Duration:
    def __init__(self, selection: Selection, emulated: bool) -> None:
        self._selection = selection
        self._emulated = emulated

    def _allowance(self, cell: Cell) -> Allowance:
        in_vm = self._selection.catalogue.all.platforms[cell.platform].traits.qemu
        return EMULATED if in_vm and self._emulated else NATIVE

    def trial(self, cell: Cell) -> float:
        request, defences = self._selection.request, self._selection.catalogue.all.defences
        lag = LAG if any(defences[name].lag for name in cell.defences) else 0
        allowance, load = self._allowance(cell), request.warmup + request.duration
        markers = sum(defences[name].proof.kind.endswith("-marker") for name in cell.defences)
        marking = allowance.marking + load * PROOF_SHARE / (1 - PROOF_SHARE)
        return load + allowance.trial + markers * marking + lag

    def boot(self, cells: Sequence[Cell]) -> float:
        """One testbed with all its blocks."""
        allowance, workloads = self._allowance(cells[0]), self._selection.catalogue.all.workloads
        prepared = sum(
            bool(workloads[name].prepare or workloads[name].load)
            for name in {cell.workload for cell in cells}
        )
        starts = sum(len(batch.cells[0].defences) for batch in schedule.block(cells, 1, 0))
        block = starts * allowance.start + sum(self.trial(cell) for cell in cells)
        return allowance.boot + prepared * allowance.prepare + self._selection.request.trials * block

    def total(self) -> float:
        return sum(self.boot(cells) for cells in schedule.boots(self._selection))


def clock(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
