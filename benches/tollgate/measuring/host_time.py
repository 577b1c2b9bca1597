"""The CPU time of the host's tasks. The host's agent has a PID namespace of its own, and cannot see them."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tollgate_agent.counters import PF_KTHREAD, TICK


@dataclass(frozen=True)
class KernelThreads:
    """The CPU time of kernel threads, in seconds, without those that are bound to the roles' CPUs."""

    elsewhere: float  # of those that are bound to other CPUs, as WireGuard's workers are
    anywhere: float  # of those that can run on any CPU, as vhost's do before Linux 6.4


@dataclass(frozen=True)
class HostTime:
    processes: float  # seconds, with the children that they have waited for
    kernel_threads: dict[int, float]

    def kernel_since(self, earlier: "HostTime", cpus: Collection[int]) -> KernelThreads | None:
        """None where /proc hides the kernel's threads, as in a container or with hidepid."""
        if not self.kernel_threads:
            return None
        elsewhere = anywhere = 0.0
        for pid, seconds in self.kernel_threads.items():
            if (spent := seconds - earlier.kernel_threads.get(pid, 0)) > 0:
                with suppress(OSError):
                    allowed = os.sched_getaffinity(pid)
                    if allowed.isdisjoint(cpus):
                        elsewhere += spent
                    elif not allowed.issubset(cpus):
                        anywhere += spent
        return KernelThreads(elsewhere, anywhere)


def read(proc: Path = Path("/proc")) -> HostTime:
    processes, kernel_threads = 0.0, {}
    for stat in proc.glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_bytes().rpartition(b")")[2].split()
            if int(fields[6]) & PF_KTHREAD:
                kernel_threads[int(stat.parent.name)] = sum(map(int, fields[11:13])) * TICK
            else:
                processes += sum(map(int, fields[11:15])) * TICK
    return HostTime(processes, kernel_threads)
