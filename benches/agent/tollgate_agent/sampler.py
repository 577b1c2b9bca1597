"""Samples the counters at both edges of the timed window and at intervals inside it."""

import os
import threading
import time

from tollgate_agent import counters, energy, hardware, perf, queues, threads
from tollgate_agent.counters import Sample

SCHEDULING = ("context_switches", "migrations")


class Sampler:
    """`scope` says what it measures: a whole `machine`, a container's `processes`, or the roles' `host`."""

    def __init__(self, scope: str, pinned: bool) -> None:
        self._scope = scope
        self._rapl = energy.Rapl() if scope == "host" else None
        self._processes = counters.Processes([1, os.getpid()])
        # A machine's context switches are in /proc/stat. Perf events count by CPU, so they are of no use to
        # a container that shares its CPUs.
        events = ["migrations"] if scope != "processes" else SCHEDULING if pinned else []
        self._events = perf.Events(events, os.sched_getaffinity(0))
        self._hardware = hardware.Counters({})
        self._threads = threads.Threads()
        self._cpus: list[int] = []
        self._interfaces: list[str] = []
        self._samples: list[Sample] = []
        self._ended = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def _counts_by_thread(self) -> bool:
        return self._scope == "processes" and not self._events.counts("context_switches")

    def _sample(self) -> None:
        sample = self._processes.sample()
        if self._scope == "host":
            sample["cpu_own"] = sample["cpu_user"] + sample["cpu_system"]
            sample["cpu_own_user"] = sample["cpu_user"]
        sample["time"] = time.monotonic()
        if self._scope != "processes":
            sample |= counters.machine(self._cpus)
        if self._counts_by_thread:
            sample |= self._threads.sample(self._processes.sessions())
        for name, by_cpu in self._events.read(self._cpus).items():
            sample[name] = sum(reading.events for reading in by_cpu.values())
        self._hardware.sample()
        if self._interfaces:
            sample |= counters.network(self._interfaces) | queues.sample(self._interfaces)
        if self._rapl:
            sample |= self._rapl.sample()
        self._samples.append(sample)

    def _repeat(self, interval: float) -> None:
        while not self._ended.wait(interval):
            self._sample()

    def _halt(self) -> None:
        self._ended.set()
        if self._thread:
            self._thread.join()
        self._ended.clear()

    def start(
        self, interfaces: list[str], cpus: list[int], groups: dict[str, list[int]], interval: float
    ) -> None:
        self._halt()
        self._interfaces, self._samples, self._threads = interfaces, [], threads.Threads()
        self._cpus = cpus or sorted(os.sched_getaffinity(0))
        self._hardware.close()
        self._hardware = hardware.Counters({name: group or self._cpus for name, group in groups.items()})
        self._sample()
        self._thread = threading.Thread(target=self._repeat, args=(interval,), daemon=True)
        self._thread.start()

    def stop(self) -> dict[str, object]:
        self._halt()
        self._sample()
        self._hardware.close()
        missing = self._events.missing | self._hardware.missing | (self._rapl.missing if self._rapl else {})
        if self._counts_by_thread:
            missing |= dict.fromkeys(SCHEDULING, self._threads.fault)
        return {
            "samples": self._samples,
            "cpus": len(self._cpus),
            "missing": missing,
            "hardware": self._hardware.samples,
        }


_samplers: list[Sampler] = []


def prepare(scope: str, pinned: bool) -> None:
    """`pinned` says that the role has CPUs of its own. The host's agent keeps one sampler for all boots."""
    if not _samplers:
        _samplers.append(Sampler(scope, pinned))


def start(interfaces: list[str], cpus: list[int], groups: dict[str, list[int]], interval: float) -> None:
    """Counts the time of `cpus`, and the hardware events of each of the `groups` of CPUs.

    An empty list stands for all the CPUs that the agent may use.
    """
    _samplers[0].start(interfaces, cpus, groups, interval)


def stop() -> dict[str, object]:
    return _samplers[0].stop()


CALLS = (prepare, start, stop)
