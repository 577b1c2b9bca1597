"""The processes that a test has started, found through their parents."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    born: str  # tells it from a later process with the same id
    words: tuple[str, ...]

    @property
    def alive(self):
        now = _read(self.pid)
        return bool(now) and now.born == self.born

    @property
    def program(self):
        return Path(self.words[0]).name


def _read(pid):
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        if fields[0] != "Z":
            words = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")
            return Process(pid, int(fields[1]), fields[19], tuple(words))
    return None


def below(pid):
    every = [found for entry in Path("/proc").glob("[0-9]*") if (found := _read(int(entry.name)))]
    found, parents = [], {pid}
    while children := [process for process in every if process.parent in parents]:
        found += children
        parents = {child.pid for child in children}
    return found


def eventually(condition, seconds=60):
    """The condition's first true value, or its last."""
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result
