"""Works through a plan, block by block."""

import itertools
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from tollgate import interrupts
from tollgate.errors import NodeError, StartError, TrialError
from tollgate.interface.progress import Progress
from tollgate.kits.kit import Kit
from tollgate.measuring import record
from tollgate.measuring.result import TrialResult
from tollgate.measuring.trial import TrialRun
from tollgate.model.cell import ResolvedCell
from tollgate.model.drivers import Accelerator
from tollgate.model.plan import Plan
from tollgate.planning import schedule
from tollgate.planning.schedule import Batch
from tollgate.run.boot import Boot, LeakError, booted
from tollgate.storage import store
from tollgate.storage.store import Store
from tollgate.testbed.namespaces import RunNamespaces


@dataclass
class Slot:
    """The cells that share a testbed, and that testbed while it is up."""

    cells: Sequence[ResolvedCell]
    stack: ExitStack
    live: Boot | None = None


@dataclass(frozen=True)
class Runner:
    plan: Plan
    kit: Kit
    namespaces: RunNamespaces
    accelerator: Accelerator | None
    store: Store
    progress: Progress

    def run(self) -> None:
        groups = self.plan.groups
        endings: list[str] = []
        for boots in groups:
            budget = self.plan.request.budget / len(groups)
            cells = [cell for boot in boots for cell in boot]
            self._run_blocks(boots, self._blocks(cells, budget, endings))
        if endings:
            self.store.update(precision="; ".join(endings))

    def _blocks(self, cells: Sequence[ResolvedCell], budget: float, endings: list[str]) -> Iterator[int]:
        """The planned blocks, and those that --precision adds."""
        request = self.plan.request
        keys = {cell.key for cell in cells}
        added = [trial for trial in self.store.trials if trial.cell in keys and trial.trial > request.trials]
        begun = max((trial.trial for trial in added), default=request.trials)
        yield from range(1, begun + 1)
        if request.precision is None:
            return
        from tollgate_analysis import precision

        deadline = time.monotonic() + budget - sum(request.warmup + trial.seconds for trial in added)
        keys |= {cell.baseline.key for cell in cells if cell.baseline}
        for done in itertools.count(begun):
            reached = precision.reached(
                [trial for trial in self.store.trials if trial.cell in keys], request.precision
            )
            if reached or time.monotonic() > deadline:
                how = "was reached" if reached else "was not reached when the time budget ended,"
                goal = f"a precision of {request.precision * 100:g}%"
                endings.append(f"{cells[0].platform}: {goal} {how} after {done} blocks")
                return
            self.progress.add(cells)
            yield done + 1

    def _run_blocks(self, boots: Sequence[Sequence[ResolvedCell]], blocks: Iterator[int]) -> None:
        with ExitStack() as stack:
            slots = [Slot(cells, stack.enter_context(ExitStack())) for cells in boots]
            for number in blocks:
                for slot in random.Random(f"{self.plan.request.seed}/{number}").sample(slots, len(slots)):
                    self._run_block(slot, number)

    def _run_block(self, slot: Slot, number: int) -> None:
        batches = schedule.block(slot.cells, number, self.plan.request.seed)
        while batch := schedule.next_batch(
            batches, self.store.trials, slot.live.testbed.boot if slot.live else None
        ):
            if slot.live is None:
                self.progress.show(f"booting {slot.cells[0].platform}")
                slot.live = slot.stack.enter_context(
                    booted(self.plan, slot.cells[0], self.kit, self.namespaces, self.accelerator)
                )
                self.store.describe_hosts(
                    {role: host.description for role, host in slot.live.testbed.hosts.items()}
                )
            try:
                self._run_batch(slot.live, batch)
            except (LeakError, TrialError) as error:
                interrupts.honour()
                if isinstance(error, LeakError):
                    self.progress.warn(
                        f"{error}\n  The testbed boots again, so that no later trial pays for it."
                    )
                slot.stack.close()
                slot.live = None

    def _run_batch(self, live: Boot, batch: Batch[ResolvedCell]) -> None:
        """Ends early where the next trial needs a defence that has started afresh."""
        first = batch.cells[0]

        def keep(cell: ResolvedCell, started: str, found: TrialResult) -> None:
            # A trial that an interrupt or a full disk has cut short says nothing of its defence.
            interrupts.honour()
            if found.failure:
                self.namespaces.require_space()
            raw = self.store.raw_folder(cell, batch.block)
            trial = record.of(found, cell, batch.block, live.testbed, started, raw)
            self.store.append(trial, found.raw)
            self.progress.finished(cell, trial)

        self.progress.show(f"{first.config}: starting {first.defence}")
        defences = None
        try:
            with live.defended(first) as defences:
                marked: set[object] = set()
                for cell in batch.cells:
                    # The defence may still block a flow that the proof marked, and a port is soon used again.
                    if marked.intersection([cell.workload, *cell.job.timed.all_flows]):
                        break
                    self.progress.show(
                        f"{cell.config} {cell.workload} {cell.point}".strip() + f", block {batch.block}"
                    )
                    started = store.now()
                    found = TrialRun(
                        live.testbed, live.meter.window, defences, cell.job, self.plan.request
                    ).run(live.servers)
                    keep(cell, started, found)
                    if isinstance(found.failure, NodeError):
                        raise found.failure
                    if found.failure or found.restart_defence:
                        break
                    if found.marked:
                        marked.update([cell.workload, *found.marked])
        except TrialError as error:
            if defences is None:
                failure = TrialError(f"{first.defence} did not start: {error}")
                logs = error.logs if isinstance(error, StartError) else {}
                for cell in batch.cells:
                    keep(cell, store.now(), TrialResult(failure=failure, raw=dict(logs)))
            raise
