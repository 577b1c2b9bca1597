"""The counters of the roles and of their host, over the timed window."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tollgate_analysis.records import Metric, Series

from tollgate.cores import Placement
from tollgate.definitions import ROLES
from tollgate.node import Node
from tollgate.tally import Recording, Scope, Tally
from tollgate.testbed import Testbed

SATURATED = 0.9
DISTURBED = 0.1  # the share of the sampled CPU time that other processes may have
DISTURBED_NOTE = "other processes used the host's CPUs meanwhile, and the testbed's counters include them"


@dataclass(frozen=True)
class Source:
    node: Node
    scope: Scope
    interfaces: list[str]
    cpus: list[int]  # whose time counts; empty for all
    allotted: int | None = None


class Meter:
    """A boot's instruments. They get ready in the background."""

    def __init__(self, testbed: Testbed, host: Node, placement: Placement) -> None:
        self._emulated = testbed.accelerator == "tcg"
        self._apart = placement.apart
        shared = testbed.scope == "processes"
        self._sources = {
            role: Source(
                testbed.nodes[role],
                testbed.scope,
                testbed.interfaces(role),
                [],
                placement.allotted[role] if shared else None,
            )
            for role in ROLES
        } | {"testbed": Source(host, "host", [], list(placement.host_cpus))}
        self._preparing = {
            role: source.node.submit("sampler.prepare", scope=source.scope)
            for role, source in self._sources.items()
        }

    def _results(self, calls: Mapping[str, Future[Any]]) -> dict[str, Any]:
        return {role: self._sources[role].node.result(call) for role, call in calls.items()}

    def ready(self) -> None:
        """In a container, perf events count only the processes that start after this."""
        self._results(self._preparing)

    @contextmanager
    def window(self, seconds: int) -> Iterator["Window"]:
        """It is filled in on leaving."""
        # Never so long that a RAPL counter could wrap twice.
        interval = min(max(1 if self._emulated else 0.5, seconds / 100), 10)
        self._results(
            {
                role: source.node.submit(
                    "sampler.start", interfaces=source.interfaces, cpus=source.cpus, interval=interval
                )
                for role, source in self._sources.items()
            }
        )
        window = Window(self._apart)
        try:
            yield window
        finally:
            stops = {role: source.node.submit("sampler.stop") for role, source in self._sources.items()}
            stopped = self._results(stops)
        for role, source in self._sources.items():
            recording = Recording(**stopped[role])
            window.tallies[role] = Tally(role, source.scope, recording, source.allotted)


@dataclass(frozen=True)
class Window:
    apart: bool  # each role has cores of its own
    tallies: dict[str, Tally] = field(default_factory=dict)

    def metrics(self, work: list[Metric]) -> list[Metric]:
        done = {metric.metric: metric.value for metric in work}
        units = {"gb": ("bytes", 1e9), "request": ("requests", 1)}
        amounts = {unit: amount / size for unit, (name, size) in units.items() if (amount := done.get(name))}
        return [metric for tally in self.tallies.values() for metric in tally.metrics(amounts)]

    def series(self) -> list[Series]:
        return [series for tally in self.tallies.values() for series in tally.series()]

    def saturated(self) -> str | None:
        loads = {role: tally.load for role, tally in self.tallies.items()}
        # A guest counts the time that it waits for a full host as its own work.
        if loads.pop("testbed") >= SATURATED and not self.apart:
            return "host"
        busiest = max(loads, key=loads.__getitem__)
        return busiest if loads[busiest] >= SATURATED else None

    def notes(self) -> list[str]:
        host = self.tallies["testbed"]
        limit = DISTURBED * max(host.totals["cpu_total"], host.seconds)
        return [DISTURBED_NOTE] if host.totals["cpu_foreign"] > limit else []
