"""The counters of the roles and of their host, over the timed window."""

import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tollgate.host.facts import process_seconds
from tollgate.measuring.usage import Recording, Scope, Usage, names
from tollgate.model.definitions import ROLES, Role
from tollgate.testbed.node import Node
from tollgate.testbed.placement import Placement
from tollgate.testbed.testbed import Testbed
from tollgate_analysis.records import Metric, Series

SATURATED = 0.9
DISTURBED = 0.1  # the share of the sampled CPU time that other processes may have
DISTURBED_NOTE = "other processes competed for the host's CPUs"


@dataclass(frozen=True)
class Target:
    """An agent whose counters are sampled."""

    node: Node
    scope: Scope
    interfaces: list[str]
    cpus: list[int]  # whose time counts; empty for all
    allotted: int | None = None


class Meter:
    """A boot's instruments."""

    def __init__(self, testbed: Testbed, host: Node, placement: Placement) -> None:
        self._emulated = testbed.accelerator == "tcg"
        self._apart = placement.apart
        self._opaque = testbed.opaque
        self._guest_cpus = testbed.guest_cpus
        shared = testbed.scope == "processes"
        self._targets: dict[str, Target] = {
            role: Target(
                testbed.nodes[role],
                testbed.scope,
                testbed.interfaces(role),
                [],
                placement.allotted[role] if shared else None,
            )
            for role in ROLES
            if role not in testbed.opaque
        }
        self._kernels: dict[str, str] = {role: real.kernel for role, real in testbed.hosts.items()}
        if not self._kernels:
            self._targets["testbed"] = Target(host, "host", [], list(placement.host_cpus))

    def _results(self, calls: Mapping[str, Future[Any]]) -> dict[str, Any]:
        return {role: self._targets[role].node.result(call) for role, call in calls.items()}

    def ready(self) -> None:
        """Opens the perf events, once a boot."""
        self._results(
            {
                role: each.node.submit("sampler.prepare", scope=each.scope, pinned=self._apart)
                for role, each in self._targets.items()
            }
        )

    @contextmanager
    def window(self, seconds: int) -> Iterator["Window"]:
        """It is filled in on leaving."""
        # Never so long that a RAPL counter could wrap twice.
        interval = min(max(1 if self._emulated else 0.5, seconds / 100), 10)
        began, used = time.monotonic(), process_seconds()
        self._results(
            {
                role: target.node.submit(
                    "sampler.start", interfaces=target.interfaces, cpus=target.cpus, interval=interval
                )
                for role, target in self._targets.items()
            }
        )
        window = Window(self._apart, self._opaque, kernels=self._kernels, guest_cpus=self._guest_cpus)
        try:
            yield window
        finally:
            stops = {role: target.node.submit("sampler.stop") for role, target in self._targets.items()}
            stopped = self._results(stops)
        everyone = (process_seconds() - used) / (time.monotonic() - began)
        for role, target in self._targets.items():
            recording = Recording(**stopped[role])
            # Which cores the other processes used is not known.
            whole_host = recording.cpus == os.cpu_count()
            window.usages[role] = Usage(
                role, target.scope, recording, target.allotted, everyone if whole_host else None
            )


def _summed(hosts: list[list[Metric]], units: Mapping[str, str]) -> list[Metric]:
    """The testbed's metrics, where it is several real hosts."""
    summed = []
    for name, unit in units.items():
        parts = [metric for metrics in hosts for metric in metrics if metric.metric == name]
        reason = next((part.missing_reason for part in parts if part.value is None), None)
        if name in ("cpu_utilisation", "ipc", "memory_peak"):
            reason = "it does not add up over hosts; see the roles"
        elif not parts or name.startswith("energy_"):
            reason = "it is not measured on remote hosts"
        value = None if reason else sum(part.value or 0 for part in parts)
        summed.append(Metric(role="testbed", metric=name, value=value, unit=unit, missing_reason=reason))
    return summed


@dataclass(frozen=True)
class Window:
    apart: bool  # each role has cores of its own
    opaque: Mapping[Role, str] = field(default_factory=dict)  # roles that were not sampled, and why
    usages: dict[str, Usage] = field(default_factory=dict)
    kernels: dict[str, str] = field(default_factory=dict)  # by role, on real hosts
    guest_cpus: int | None = None  # where the roles share one guest

    def metrics(self, work: list[Metric]) -> list[Metric]:
        done = {metric.metric: metric.value for metric in work}
        units = {"gb": ("bytes", 1e9), "request": ("requests", 1)}
        amounts = {unit: amount / size for unit, (name, size) in units.items() if (amount := done.get(name))}
        by_role = {role: tally.metrics(amounts) for role, tally in self.usages.items()}
        for role, reason in self.opaque.items():
            by_role[role] = [
                Metric(role=role, metric=name, value=None, unit=unit, missing_reason=reason)
                for name, unit in names("processes", amounts).items()
            ]
        if self.kernels:
            once = {kernel: by_role[role] for role, kernel in self.kernels.items()}
            by_role["testbed"] = _summed(list(once.values()), names("host", amounts))
        return [metric for metrics in by_role.values() for metric in metrics]

    def _sharing(self) -> list[str]:
        kernels = list(self.kernels.values())
        return [role for role, kernel in self.kernels.items() if kernels.count(kernel) > 1]

    def series(self) -> list[Series]:
        return [series for tally in self.usages.values() for series in tally.series()]

    def saturated(self) -> str | None:
        loads = {role: tally.load for role, tally in self.usages.items()}
        # A guest counts the time that it waits for a full host as its own work.
        if loads.pop("testbed", 0) >= SATURATED and not self.apart:
            return "host"
        busiest = max(loads, key=loads.__getitem__)
        if loads[busiest] < SATURATED:
            used = sum(load * self.usages[role].cpus for role, load in loads.items())
            return "host" if self.guest_cpus and used >= SATURATED * self.guest_cpus else None
        return "host" if busiest in self._sharing() else busiest

    def notes(self) -> list[str]:
        if self.kernels:
            sharing = " and ".join(self._sharing())
            return [f"{sharing} shared a host, and each has the counters of all of it"] if sharing else []
        host = self.usages["testbed"]
        limit = DISTURBED * max(host.totals["cpu_total"], host.seconds)
        return [DISTURBED_NOTE] if host.totals["cpu_foreign"] > limit else []
