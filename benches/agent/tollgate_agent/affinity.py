"""Confines processes to CPUs. What they start later inherits that."""

import os
from contextlib import suppress
from pathlib import Path

from tollgate_agent import processes


def confine(cpus: list[int], service: str | None = None) -> None:
    """Sets the affinity of every thread of a service, by default this agent, and of its descendants."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    left = [processes.pid(service) if service else os.getpid()]
    while left:
        pid = left.pop()
        left += children.get(pid, [])
        for thread in Path(f"/proc/{pid}/task").glob("*"):
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cpus)


CALLS = (confine,)
