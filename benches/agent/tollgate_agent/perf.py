"""The kernel's perf events, as perf_event_open(2) documents them.

`perf stat` would take seconds to start under emulation, cannot be made to print at the edges of a window, and
falls back to counting user space alone.
"""

import ctypes
import errno
import os
import resource
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tollgate_agent.counters import Sample

DEVICES = Path("/sys/bus/event_source/devices")
SYSCALL = {"x86_64": 298, "aarch64": 241}
HARDWARE, SOFTWARE, HW_CACHE = 0, 1, 3
READ_MISS = 1 << 16
EVENTS = {
    "context_switches": (SOFTWARE, 3),
    "migrations": (SOFTWARE, 4),
    "cycles": (HARDWARE, 0),
    "instructions": (HARDWARE, 1),
    "cache_references": (HARDWARE, 2),
    "cache_misses": (HARDWARE, 3),
    "branch_misses": (HARDWARE, 5),
    "dtlb_misses": (HW_CACHE, 3 | READ_MISS),
    "itlb_misses": (HW_CACHE, 4 | READ_MISS),
}
ATTRIBUTES = struct.Struct("=IIQ16xQQ16x")  # type, size, config, read_format, flags
READING = struct.Struct("=QQQ")  # the count, and the nanoseconds enabled and running
WITH_TIMES, CLOEXEC = 3, 8

Reading = tuple[int, ...]


def kinds_of_core(devices: Path = DEVICES) -> list[int]:
    """The PMUs of a hybrid processor, each of which counts on its own cores; otherwise 0, the default one."""
    found = [int((cpus.parent / "type").read_text()) for cpus in sorted(devices.glob("*/cpus"))]
    return found if len(found) > 1 else [0]


def scaled(before: Reading, after: Reading) -> float | None:
    """An event's rise, scaled up for the time that it had no hardware counter."""
    count, enabled, running = (b - a for a, b in zip(before, after, strict=True))
    if not running:
        return None if enabled else 0
    return count * enabled / running


def _open(kind: int, config: int, cpu: int) -> int:
    attributes = ATTRIBUTES.pack(kind, ATTRIBUTES.size, config, WITH_TIMES, 0)
    numbers = map(ctypes.c_long, (-1, cpu, -1, CLOEXEC))
    syscall = ctypes.CDLL(None, use_errno=True).syscall
    if (descriptor := int(syscall(ctypes.c_long(SYSCALL[os.uname().machine]), attributes, *numbers))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _reason(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "without root, perf_event_paranoid forbids this perf event"
    if error.errno in (errno.ENOENT, errno.EOPNOTSUPP, errno.EINVAL, errno.ENODEV):
        return "the processor or the VM has no such perf counter"
    return f"perf events cannot be opened: {error.strerror}"


class Events:
    """Counts on each of `cpus`."""

    def __init__(self, names: Collection[str], cpus: Collection[int]) -> None:
        self.missing: dict[str, str] = {}
        self._counters: dict[str, dict[int, int]] = {}
        self._first: dict[str, dict[int, Reading]] = {}
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, soft + len(names) * len(cpus)), hard))
        for name in names:
            try:
                self._counters[name] = {cpu: self._on(cpu, *EVENTS[name]) for cpu in cpus}
            except OSError as error:
                self.missing[name] = _reason(error)

    @staticmethod
    def _on(cpu: int, kind: int, config: int) -> int:
        # Only the PMU of this CPU's kind accepts the event.
        *others, last = [0] if kind == SOFTWARE else kinds_of_core()
        for pmu in others:
            with suppress(OSError):
                return _open(kind, config | pmu << 32, cpu)
        return _open(kind, config | last << 32, cpu)

    def _read(self, cpus: Collection[int]) -> dict[str, dict[int, Reading]]:
        return {
            name: {
                cpu: READING.unpack(os.read(descriptor, READING.size))
                for cpu, descriptor in by_cpu.items()
                if cpu in cpus
            }
            for name, by_cpu in self._counters.items()
        }

    def counts(self, name: str) -> bool:
        return name in self._counters

    def begin(self, cpus: Collection[int]) -> Sample:
        self._first = self._read(cpus)
        return dict.fromkeys(self._first, 0)

    def sample(self, cpus: Collection[int]) -> Sample:
        """The rises since `begin`. An event that has yet to get its turn on the hardware is left out."""
        sample: Sample = {}
        for name, by_cpu in self._read(cpus).items():
            counts = [scaled(self._first[name][cpu], reading) for cpu, reading in by_cpu.items()]
            if None not in counts:
                sample[name] = sum(filter(None, counts))
        return sample
