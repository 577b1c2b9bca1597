"""A container's context switches and migrations, from its threads' own counters.

Perf events that follow processes would be simpler, but they slow every context switch.
"""

import re
import resource
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tollgate_agent.counters import Sample, read

COUNTS = re.compile(r"^se\.nr_migrations *: *(\d+)$.*?^nr_switches *: *(\d+)$", re.MULTILINE | re.DOTALL)
ENDED = "a thread ended inside the window, and the kernel discards its count; see the testbed"


def _of_waited_children() -> int:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_nvcsw + usage.ru_nivcsw


class Threads:
    """Counts over one window. A sum that lacks the count of an ended thread is left out."""

    def __init__(self) -> None:
        self._waited = _of_waited_children()
        self._seen: dict[str, str] = {}  # each thread's session
        self._known = Path("/proc/self/sched").exists()
        self.fault = ENDED if self._known else "the kernel has no /proc/PID/sched"

    def sample(self, sessions: Mapping[str, str]) -> Sample:
        """`sessions` holds the running processes, each with its session."""
        live, migrations, switches = {}, 0, 0
        for pid, session in sessions.items():
            with suppress(OSError):
                for thread in Path(f"/proc/{pid}/task").iterdir():
                    if counts := COUNTS.search(read(f"{thread}/sched")):
                        live[thread.name] = session
                        migrations += int(counts[1])
                        switches += int(counts[2])
        self._seen |= live
        incomplete = {session for thread, session in self._seen.items() if thread not in live}
        waited = _of_waited_children() - self._waited
        sample: Sample = {}
        # Once all of a session's processes have ended, their switches are in the agent's rusage.
        if self._known and incomplete.isdisjoint(live.values()):
            sample["context_switches"] = switches + waited
        if self._known and not incomplete and not waited:
            sample["migrations"] = migrations
        return sample
