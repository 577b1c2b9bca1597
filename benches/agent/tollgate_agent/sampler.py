"""Samples the counters at both edges of the timed window and at intervals inside it."""

import os
import threading
import time
from collections.abc import Callable

from tollgate_agent import counters, energy, perf, queues
from tollgate_agent.counters import Sample


class Sampler:
    """`scope` says what is this agent's: a `machine`, its `processes`, or the `host` of all three roles."""

    def __init__(self, scope: str, software: list[str], hardware: list[str]) -> None:
        self._scope = scope
        self._cpus: list[int] = []
        self._rapl = energy.Rapl() if scope == "host" else None
        self._stat: perf.Stat | None = None
        self._perf_fault: str | None = None
        self._hardware = perf.has_hardware_counters()
        # On one CPU nothing migrates, and a whole machine's other software events are in /proc.
        self._alone = scope != "processes" and os.cpu_count() == 1
        if self._hardware or not self._alone:
            try:
                events = [*software, *(hardware if self._hardware else [])]
                self._stat = perf.Stat(events, os.getpid() if scope == "processes" else None)
            except perf.Unavailable as error:
                self._perf_fault = str(error)
        instruments = [1, os.getpid(), *([self._stat.pid] if self._stat else [])]
        self._processes = counters.Processes(instruments)
        self._interfaces: list[str] = []
        self._samples: list[Sample] = []
        self._ended = threading.Event()
        self._thread: threading.Thread | None = None

    def _with_perf(self, action: Callable[[perf.Stat], str | None]) -> str | None:
        try:
            return action(self._stat) if self._stat else None
        except perf.Unavailable as error:
            self._stat, self._perf_fault = None, str(error)
            return None

    def _sample(self) -> None:
        sample = self._processes.sample()
        if self._scope == "host":
            sample["cpu_own"] = sample["cpu_user"] + sample["cpu_system"]
        sample["time"] = time.monotonic()
        if self._scope != "processes":
            sample |= counters.machine(self._cpus)
        if self._alone:
            sample["migrations"] = 0
        if self._interfaces:
            sample |= counters.network(self._interfaces) | queues.sample(self._interfaces)
        if self._rapl:
            sample |= self._rapl.sample()
        self._samples.append(sample)

    def _repeat(self, interval: float) -> None:
        while not self._ended.wait(interval):
            self._sample()
            self._with_perf(perf.Stat.mark)

    def start(self, interfaces: list[str], cpus: list[int], interval: float) -> None:
        if self._thread:
            self.stop()
        self._interfaces, self._samples = interfaces, []
        self._cpus = cpus or sorted(os.sched_getaffinity(0))
        self._ended.clear()
        self._with_perf(perf.Stat.begin)
        self._sample()
        self._thread = threading.Thread(target=self._repeat, args=(interval,), daemon=True)
        self._thread.start()

    def stop(self) -> dict[str, object]:
        self._ended.set()
        if self._thread:
            self._thread.join()
        self._thread = None
        self._sample()
        printed = self._with_perf(perf.Stat.end)
        return {
            "samples": self._samples,
            "cpus": len(self._cpus),
            "perf": printed or "",
            "perf_fault": self._perf_fault,
            "hardware_counters": self._hardware,
            "rapl_fault": self._rapl.fault if self._rapl else None,
        }


_samplers: list[Sampler] = []


def prepare(scope: str, software: list[str], hardware: list[str]) -> None:
    """A host's agent outlives a boot, and keeps its perf."""
    if not _samplers:
        _samplers.append(Sampler(scope, software, hardware))


def start(interfaces: list[str], cpus: list[int], interval: float) -> None:
    """With no `cpus`, CPU time is that of all which the agent may use."""
    _samplers[0].start(interfaces, cpus, interval)


def stop() -> dict[str, object]:
    return _samplers[0].stop()


CALLS = (prepare, start, stop)
