"""The counters of the roles and of their host, over the timed window."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tollgate.measuring import host_time
from tollgate.measuring.usage import Recording, Scope, Usage, names
from tollgate.model.cell import Allotment
from tollgate.model.definitions import ROLES, Role
from tollgate.testbed.node import Node
from tollgate.testbed.testbed import Testbed
from tollgate_agent import hardware
from tollgate_analysis.records import Metric, Series

SATURATED = 0.9
DISTURBED_NOTE = "other processes competed for the host's CPUs"
SHARED_CORES = "hardware events are counted by core, and this role has no core of its own; see the testbed"


@dataclass(frozen=True)
class Target:
    """An agent whose counters are sampled."""

    node: Node
    scope: Scope
    interfaces: list[str]
    cpus: list[int]  # whose time counts; empty for all
    groups: Mapping[str, list[int]]  # the roles whose hardware events it counts, with their CPUs
    allotted: int | None = None


class Meter:
    """Samples the agents of one boot."""

    def __init__(self, testbed: Testbed, host: Node, allotments: Mapping[Role, Allotment]) -> None:
        self._emulated = testbed.accelerator == "tcg"
        placement = self._placement = testbed.placement
        self._opaque = testbed.opaque
        self._kernels: dict[str, str] = {role: real.kernel for role, real in testbed.hosts.items()}
        self._targets: dict[str, Target] = {
            role: Target(
                testbed.nodes[role],
                testbed.scope,
                testbed.interfaces(role),
                [],
                self._remote_groups(role),
                allotments[role].cpus if testbed.scope == "processes" else None,
            )
            for role in ROLES
            if role not in testbed.opaque
        }
        if not self._kernels:
            # A guest that counted would exit to KVM at each access to a counter. The host's counters see the
            # guest's instructions too.
            groups = {str(role): cpus for role, cpus in placement.cpus.items() if placement.apart}
            cpus = placement.all_cpus
            self._targets["testbed"] = Target(host, "host", [], cpus, groups | {"testbed": cpus})

    def _remote_groups(self, role: str) -> dict[str, list[int]]:
        """On each remote host, the first role counts the hardware events for all that run there."""
        together = [other for other, kernel in self._kernels.items() if kernel == self._kernels[role]]
        return {other: [] for other in together} if together[:1] == [role] else {}

    def _results(self, calls: Mapping[str, Future[Any]]) -> dict[str, Any]:
        return {role: self._targets[role].node.result(call) for role, call in calls.items()}

    def ready(self) -> None:
        """Opens the software perf events, once in each boot."""
        self._results(
            {
                role: each.node.submit("sampler.prepare", scope=each.scope, pinned=self._placement.apart)
                for role, each in self._targets.items()
            }
        )

    @contextmanager
    def window(self, seconds: int) -> Iterator["Window"]:
        """Samples while the block runs. The window gets its values when the block ends."""
        # At most 10 s, so that a RAPL counter cannot wrap twice between two samples.
        interval = min(max(1 if self._emulated else 0.5, seconds / 100), 10)
        began, before = time.monotonic(), host_time.read()
        self._results(
            {
                role: each.node.submit(
                    "sampler.start",
                    interfaces=each.interfaces,
                    cpus=each.cpus,
                    groups=each.groups,
                    # The hardware events take turns, so even a short window needs two intervals.
                    interval=min(interval, seconds / 2) if each.groups else interval,
                )
                for role, each in self._targets.items()
            }
        )
        placement = self._placement
        window = Window(placement.apart, self._opaque, kernels=self._kernels, guest_cpus=placement.guest_size)
        try:
            yield window
        finally:
            stops = {role: target.node.submit("sampler.stop") for role, target in self._targets.items()}
            stopped = self._results(stops)
        after = host_time.read()
        everyone = (after.processes - before.processes) / (time.monotonic() - began)
        kernel = after.kernel_since(before, placement.all_cpus)
        for role, target in self._targets.items():
            recording = _recording(role, stopped)
            # We do not know which CPUs other processes ran on, so their time is usable only if the samples
            # cover the whole host.
            whole_host = "other_user" not in recording.samples[0]
            window.usages[role] = Usage(
                role, target.scope, recording, target.allotted, everyone if whole_host else None, kernel
            )


def _recording(role: str, stopped: Mapping[str, Any]) -> Recording:
    """A role's own samples, with its hardware events from the agent that counted them."""
    own = stopped[role]
    counter = next((each for each in stopped.values() if role in each["hardware"]), None)
    reasons = (counter or stopped["testbed"])["missing"]
    missing = {
        name: reasons.get(name, SHARED_CORES) for name in hardware.NAMES if name in reasons or not counter
    }
    return Recording(
        own["samples"], own["cpus"], own["missing"] | missing, counter["hardware"][role] if counter else ()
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
    kernels: dict[str, str] = field(default_factory=dict)  # each role's kernel, on real hosts
    guest_cpus: int | None = None  # the guest's number of CPUs, where the roles share one guest

    def metrics(self, work: list[Metric]) -> list[Metric]:
        done = {metric.metric: metric.value for metric in work}
        units = {"gb": ("bytes", 1e9), "request": ("requests", 1)}
        amounts = {unit: amount / size for unit, (name, size) in units.items() if (amount := done.get(name))}
        by_role = {role: usage.metrics(amounts) for role, usage in self.usages.items()}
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
        return [series for usage in self.usages.values() for series in usage.series()]

    def saturated(self) -> str | None:
        loads = {role: usage.load for role, usage in self.usages.items()}
        # On a full host a guest looks busy while it only waits for a CPU, so the host is checked first.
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
        return [DISTURBED_NOTE] if self.usages["testbed"].disturbed else []
