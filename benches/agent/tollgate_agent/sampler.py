"""Samples the counters at both edges of the timed window and at intervals inside it."""

import os
import threading
import time

from tollgate_agent import counters, energy, perf, queues, threads
from tollgate_agent.counters import Sample

SHARED = "perf events are counted by CPU, and this container has none of its own; see the testbed"


class Sampler:
    """`scope` says what is this agent's: a `machine`, its `processes`, or the `host` of all three roles."""

    def __init__(self, scope: str, pinned: bool) -> None:
        self._scope = scope
        self._rapl = energy.Rapl() if scope == "host" else None
        self._processes = counters.Processes([1, os.getpid()])
        if scope == "processes":
            self._events = perf.Events(perf.EVENTS if pinned else (), os.sched_getaffinity(0))
        else:
            # /proc/stat has these at no cost.
            self._events = perf.Events(perf.EVENTS.keys() - {"context_switches"}, os.sched_getaffinity(0))
        self._threads = threads.Threads()
        self._cpus: list[int] = []
        self._interfaces: list[str] = []
        self._samples: list[Sample] = []
        self._ended = threading.Event()
        self._thread: threading.Thread | None = None

    def _sample(self) -> None:
        sample = self._processes.sample()
        if self._scope == "host":
            sample["cpu_own"] = sample["cpu_user"] + sample["cpu_system"]
            sample["cpu_own_user"] = sample["cpu_user"]
        sample["time"] = time.monotonic()
        if self._scope != "processes":
            sample |= counters.machine(self._cpus)
        elif not self._events.counts("context_switches"):
            sample |= self._threads.sample(self._processes.sessions())
        sample |= self._events.sample(self._cpus) if self._samples else self._events.begin(self._cpus)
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

    def start(self, interfaces: list[str], cpus: list[int], interval: float) -> None:
        self._halt()
        self._interfaces, self._samples, self._threads = interfaces, [], threads.Threads()
        self._cpus = cpus or sorted(os.sched_getaffinity(0))
        self._sample()
        self._thread = threading.Thread(target=self._repeat, args=(interval,), daemon=True)
        self._thread.start()

    def _missing(self) -> dict[str, str]:
        if self._scope != "processes" or self._events.counts("context_switches"):
            return self._events.missing
        of_threads = dict.fromkeys(("context_switches", "migrations"), self._threads.fault)
        return dict.fromkeys(perf.EVENTS, SHARED) | self._events.missing | of_threads

    def stop(self) -> dict[str, object]:
        self._halt()
        self._sample()
        return {
            "samples": self._samples,
            "cpus": len(self._cpus),
            "missing": self._missing(),
            "rapl_fault": self._rapl.fault if self._rapl else None,
        }


_samplers: list[Sampler] = []


def prepare(scope: str, pinned: bool) -> None:
    """`pinned`: its CPUs are its own. The host's agent outlives a boot, and keeps its sampler."""
    if not _samplers:
        _samplers.append(Sampler(scope, pinned))


def start(interfaces: list[str], cpus: list[int], interval: float) -> None:
    """With no `cpus`, all that the agent may use are counted."""
    _samplers[0].start(interfaces, cpus, interval)


def stop() -> dict[str, object]:
    return _samplers[0].stop()


CALLS = (prepare, start, stop)
