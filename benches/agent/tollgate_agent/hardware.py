"""The processor's performance counters, for one timed window.

If more events are enabled than a core has counters, the kernel rotates them on a timer. That interrupts the
core up to a thousand times a second, and each time makes a guest exit. So only one agent on a machine counts,
and it enables five events at most. Those fit beside the NMI watchdog on Intel, AMD and Arm servers. The
events that do not fit take turns, and change over only when a sample is taken.
"""

import time
from collections.abc import Collection, Mapping
from itertools import cycle

from tollgate_agent import perf
from tollgate_agent.counters import Sample

ALWAYS = ("cycles", "instructions")
TURNS = (("cache_references", "cache_misses", "branch_misses"), ("dtlb_misses", "itlb_misses"))
NAMES = (*ALWAYS, *(name for turn in TURNS for name in turn))


class Counters:
    def __init__(self, groups: Mapping[str, Collection[int]]) -> None:
        """Each group of CPUs gets its own sums. A CPU may be in several groups, and is counted once."""
        self._groups = groups
        self._events = perf.Events(NAMES, {cpu for cpus in groups.values() for cpu in cpus}, enabled=False)
        self._turns = cycle(TURNS)
        self._began = 0
        self.missing = self._events.missing
        self.samples: dict[str, list[Sample]] = {group: [] for group in groups}

    def sample(self) -> None:
        """The first call starts the counting. Each sample estimates the counts since then."""
        now = time.monotonic_ns()
        self._began = self._began or now
        readings = self._events.read()
        self._events.enable_only([*ALWAYS, *next(self._turns)])
        for group, cpus in self._groups.items():
            sample: Sample = {"time": (now - self._began) / 1e9}
            for name, by_cpu in readings.items():
                counts = [perf.scaled(by_cpu[cpu], now - self._began) for cpu in cpus]
                if None not in counts:
                    sample[name] = sum(filter(None, counts))
            self.samples[group].append(sample)

    def close(self) -> None:
        self._events.close()
