"""Tells the user how far a run is, and how long it still takes."""

import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from tollgate.model.cell import Cell, ResolvedCell
from tollgate.model.plan import Plan
from tollgate.model.request import Request
from tollgate.planning.estimate import Duration, clock
from tollgate_analysis.records import Trial


def shell_command(request: Request, cell: ResolvedCell) -> list[str]:
    """Opens a shell in this cell's testbed, with the same rules, files and parameters."""
    config, settings = cell.config, dict(cell.chosen + cell.with_units)
    if cell.kind == "control":
        config = f"{cell.platform}/none"
        settings |= {"link.mtu": cell.link.mtu, "link.offloads": cell.link.offloads}
    has_rules = any(each.ruleset for each in cell.chain)
    options: dict[str, Sequence[object]] = {
        "--workload": [cell.workload],
        "--with": request.extensions,
        "--rules": request.rules if has_rules else [],
        "--var": [f"{name}={value}" for name, value in request.variables.items() if has_rules],
        "--set": [f"{key}={value}" for key, value in settings.items()],
        "--inventory": [request.inventory] if cell.platform_entry.traits.remote else [],
    }
    words = [word for option, values in options.items() for value in values for word in (option, str(value))]
    return ["tollgate", "shell", config, cell.chain[0].role, *words]


class Progress:
    """The progress line. It is drawn only between steps, never inside a timed window."""

    def __init__(self, plan: Plan, duration: Duration, folder: Path, stored: Sequence[Trial]) -> None:
        self._duration = duration
        self._folder = folder
        self._request = plan.request
        self._total = len(plan.share) * plan.request.trials
        self._done = 0
        self._expected = duration.total()
        # This factor spreads the time of boots and defence starts over the trials.
        self._overhead = self._expected / (plan.request.trials * sum(map(duration.trial, plan.share)))
        cells = {cell.key: cell for cell in plan.share}
        for key, block in {(trial.cell, trial.trial) for trial in stored}:
            if key in cells and block <= plan.request.trials:
                self._done += 1
                self._expected -= self._overhead * duration.trial(cells[key])
        self._expected_so_far = 0.0
        self._began = time.monotonic()
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)

    def __enter__(self) -> "Progress":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def add(self, cells: Sequence[Cell]) -> None:
        self._total += len(cells)
        self._expected += self._overhead * sum(map(self._duration.trial, cells))

    def _status(self) -> str:
        # Scale the estimate by the pace so far. Adding a minute to both times keeps the pace steady during
        # the first trials.
        pace = (time.monotonic() - self._began + 60) / (self._expected_so_far + 60)
        left = clock(max(0, self._expected - self._expected_so_far) * pace)
        return f"[{self._done}/{max(self._total, self._done)}, {left} left]"

    def show(self, step: str) -> None:
        self._live.update(Text(f"{self._status()} {step}"), refresh=self._console.is_terminal)

    def say(self, message: str) -> None:
        self._console.print(message)

    def warn(self, message: str) -> None:
        self._console.print(f"warning: {message}", style="yellow")

    def finished(self, cell: ResolvedCell, trial: Trial) -> None:
        self._done += 1
        self._expected_so_far += self._overhead * self._duration.trial(cell)
        if not trial.valid:
            shell = shlex.join(shell_command(self._request, cell))
            self._console.print(
                f"error: {cell.config}, {cell.workload}: this trial measures nothing: {trial.reason}\n"
                f"  Its logs: {self._folder / trial.raw}\n  Look around with: {shell}",
                style="red",
            )
        elif not self._console.is_terminal:
            self._console.print(
                f"{self._status()} {cell.config} {cell.workload} {cell.point}".strip()
                + f": {trial.proof.status}"
            )
