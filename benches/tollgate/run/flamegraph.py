"""--flamegraph: profiles the security role in one more trial of each cell, which is not stored."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from tollgate import interrupts
from tollgate.errors import TrialError
from tollgate.measuring import stacks
from tollgate.measuring.metrics import Meter, Window
from tollgate.measuring.trial import TrialRun
from tollgate.model import conventions
from tollgate.model.cell import ResolvedCell
from tollgate.model.definitions import Ready
from tollgate.run import boot
from tollgate.run.boot import Boot, LeakError
from tollgate.run.runner import Runner
from tollgate.testbed.service import Service

NAME = "perf.record"  # the dot keeps it apart from the names of the catalogue's entries
SAMPLES = 3000  # on each CPU, so that a long window does not fill a guest's memory


class Profiler:
    def __init__(self, live: Boot) -> None:
        self._node = live.testbed.nodes["security"]
        self._meter: Meter = live.meter

    @contextmanager
    def window(self, seconds: int) -> Iterator[Window]:
        # An odd frequency stays out of step with the timer tick.
        frequency = min(SAMPLES // seconds, 498) | 1
        command = ["perf", "record", "--all-cpus", "-g", "--event=cpu-clock", f"--freq={frequency}"]
        command += ["--no-buildid", "--", "sh", "-c", "echo recording; exec sleep infinity"]
        recorder = Service(self._node, NAME, command, Ready(log="^recording"))
        try:
            with self._meter.window(seconds) as window:
                yield window
        finally:
            recorder.stop()

    def script(self) -> str:
        fields = "--fields=comm,pid,ip,sym"
        return self._node.run(
            "perf", "script", fields, "--no-inline", cwd=conventions.folder(NAME), timeout=600
        )


def _draw(runner: Runner, live: Boot, cell: ResolvedCell) -> None:
    profiler = Profiler(live)
    with live.defended(cell) as defences:
        found = TrialRun(live.testbed, profiler.window, defences, cell.job, runner.plan.request).run(
            live.servers
        )
        if found.failure:
            raise found.failure
        # Read the stacks while the defence runs, since a kernel module's symbols go when it is unloaded.
        folded = stacks.fold(profiler.script(), shared_kernel=live.testbed.scope == "processes")
    if not folded:
        raise TrialError("perf took no sample of the security role.")
    title = f"{cell.config} {cell.workload} {cell.point}".strip() + ", the security role"
    if live.testbed.accelerator == "tcg":
        title += ", emulated"
    folder = (runner.store.folder / runner.store.raw_folder(cell, 1)).parent
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "flamegraph.folded").write_text(stacks.folded(folded))
    (folder / "flamegraph.svg").write_text(stacks.svg(folded, title))
    runner.progress.say(f"Flame graph: {folder / 'flamegraph.svg'}")


def draw_all(runner: Runner) -> bool:
    """Whether every cell got its graph."""
    complete = True
    for cells in itertools.chain.from_iterable(runner.plan.groups):
        left = list(cells)
        while left:
            with boot.booted(runner.plan, left[0], runner.kit, runner.namespaces, runner.accelerator) as live:
                try:
                    while left:
                        cell = left.pop(0)
                        runner.progress.show(f"profiling {cell.config} {cell.workload}")
                        _draw(runner, live, cell)
                except (LeakError, TrialError) as error:
                    interrupts.honour()
                    runner.progress.warn(f"{cell.config}, {cell.workload}: no flame graph: {error}")
                    complete = False
    return complete
