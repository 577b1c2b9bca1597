"""Works through a plan, block by block."""

import itertools
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from tollgate.errors import NodeError, TrialError
from tollgate.interface import interrupts
from tollgate.interface.progress import Progress
from tollgate.kits.kit import Kit
from tollgate.measuring.findings import Findings
from tollgate.measuring.trial import TrialRun
from tollgate.planning import schedule
from tollgate.planning.cell import Cell
from tollgate.planning.plan import Plan
from tollgate.planning.resolver import Resolver
from tollgate.planning.schedule import Stint
from tollgate.rig import bench
from tollgate.rig.bench import Bench, Spoilt
from tollgate.rig.enclosure import Enclosure
from tollgate.rig.testbed import Accelerator
from tollgate.storage import record, store
from tollgate.storage.store import Store


@dataclass
class Site:
    """The cells that share a testbed, and that testbed while it is up."""

    cells: Sequence[Cell]
    stack: ExitStack
    live: Bench | None = None


@dataclass(frozen=True)
class Runner:
    plan: Plan
    kit: Kit
    resolver: Resolver
    enclosure: Enclosure
    accelerator: Accelerator | None
    store: Store
    progress: Progress

    def run(self) -> None:
        groups = schedule.side_by_side(self.plan)
        endings: list[str] = []
        for boots in groups:
            budget = self.plan.request.budget / len(groups)
            cells = [cell for boot in boots for cell in boot]
            self._run_blocks(boots, self._blocks(cells, budget, endings))
        if endings:
            self.store.update(precision="; ".join(endings))

    def _blocks(self, cells: Sequence[Cell], budget: float, endings: list[str]) -> Iterator[int]:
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

    def _run_blocks(self, boots: Sequence[Sequence[Cell]], blocks: Iterator[int]) -> None:
        with ExitStack() as stack:
            sites = [Site(cells, stack.enter_context(ExitStack())) for cells in boots]
            for number in blocks:
                for site in random.Random(f"{self.plan.request.seed}/{number}").sample(sites, len(sites)):
                    self._run_block(site, number)

    def _run_block(self, site: Site, number: int) -> None:
        stints = schedule.block(site.cells, number, self.plan.request.seed)
        while stint := schedule.next_stint(
            stints, self.store.trials, site.live.testbed.boot if site.live else None
        ):
            if site.live is None:
                self.progress.show(f"booting {site.cells[0].platform}")
                site.live = site.stack.enter_context(
                    bench.booted(self.plan, site.cells[0], self.kit, self.enclosure, self.accelerator)
                )
                self.store.describe_hosts(site.live.testbed.hosts)
            try:
                self._run_stint(site.live, stint)
            except (Spoilt, TrialError) as error:
                interrupts.honour()
                if isinstance(error, Spoilt):
                    self.progress.warn(
                        f"{error}\n  The testbed boots again, so that no later trial pays for it."
                    )
                site.stack.close()
                site.live = None

    def _run_stint(self, live: Bench, stint: Stint) -> None:
        """Ends at the first invalid trial, so that the next one meets a defence that has started afresh."""
        first, links = stint.cells[0], live.testbed.links
        chain = self.resolver.defences(first, links)

        def keep(cell: Cell, started: str, found: Findings) -> None:
            # A trial that an interrupt or a full disk has spoilt says nothing of its defence.
            interrupts.honour()
            if found.failure:
                self.enclosure.require_space()
            raw = self.store.raw_folder(cell, stint.block)
            job = self.resolver.job(cell, links)
            trial = record.of(found, cell, stint.block, live.testbed, chain, job, started, raw)
            self.store.append(trial, found.raw)
            self.progress.finished(cell, trial)

        self.progress.show(f"{first.config}: starting {first.defence}")
        defences = None
        try:
            with live.defended(first, chain) as defences:
                for cell in stint.cells:
                    self.progress.show(
                        f"{cell.config} {cell.workload} {cell.point}".strip() + f", block {stint.block}"
                    )
                    started, job = store.now(), self.resolver.job(cell, links)
                    found = TrialRun(live.testbed, live.meter.window, defences, job, self.plan.request).run(
                        live.servers
                    )
                    keep(cell, started, found)
                    if isinstance(found.failure, NodeError):
                        raise found.failure
                    if found.failure:
                        break
        except TrialError as error:
            if defences is None:
                for cell in stint.cells:
                    keep(
                        cell,
                        store.now(),
                        Findings(failure=TrialError(f"{first.defence} did not start: {error}")),
                    )
            raise
