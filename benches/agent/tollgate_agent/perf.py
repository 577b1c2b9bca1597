"""The kernel's perf events, as perf_event_open(2) documents them.

`perf stat` would take seconds to start under emulation, cannot be made to print at the edges of a window, and
falls back to counting user space alone.
"""

import ctypes
import errno
import fcntl
import os
import resource
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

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
READING = struct.Struct("=QQ")
WITH_TIME_RUNNING, DISABLED, CLOEXEC = 2, 1, 8
ENABLE, DISABLE = 0x2400, 0x2401  # ioctls


class Reading(NamedTuple):
    events: int
    running: int  # nanoseconds for which it has been counting


def kinds_of_core(devices: Path = DEVICES) -> list[int]:
    """The PMUs of a hybrid processor, each of which counts on its own cores; otherwise 0, the default one."""
    found = [int((cpus.parent / "type").read_text()) for cpus in sorted(devices.glob("*/cpus"))]
    return found if len(found) > 1 else [0]


def scaled(reading: Reading, nanoseconds: int) -> float | None:
    """Extrapolates a count to a whole period. None if it was not counted in any part of that."""
    if not reading.running:
        return None if nanoseconds else 0
    return reading.events * max(1, nanoseconds / reading.running)


def _open(kind: int, config: int, cpu: int, enabled: bool) -> int:
    attributes = ATTRIBUTES.pack(kind, ATTRIBUTES.size, config, WITH_TIME_RUNNING, 0 if enabled else DISABLED)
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


def _open_on(cpu: int, kind: int, config: int, enabled: bool) -> int:
    # Only the PMU of this CPU's kind accepts the event.
    *others, last = [0] if kind == SOFTWARE else kinds_of_core()
    for pmu in others:
        with suppress(OSError):
            return _open(kind, config | pmu << 32, cpu, enabled)
    return _open(kind, config | last << 32, cpu, enabled)


class Events:
    """Counts on each of `cpus`, whatever runs there, a guest included."""

    def __init__(self, names: Collection[str], cpus: Collection[int], enabled: bool = True) -> None:
        self.missing: dict[str, str] = {}  # the events that could not be opened, and why
        self._descriptors: dict[str, dict[int, int]] = {}
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = min(hard, 1024 + len(EVENTS) * len(cpus))
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
        for name in names:
            by_cpu = self._descriptors[name] = {}
            try:
                for cpu in cpus:
                    by_cpu[cpu] = _open_on(cpu, *EVENTS[name], enabled)
            except OSError as error:
                self.missing[name] = _reason(error)
                self._close(name)

    def counts(self, name: str) -> bool:
        return name in self._descriptors

    def read(self, cpus: Collection[int] | None = None) -> dict[str, dict[int, Reading]]:
        """By event and CPU, since they were opened."""
        return {
            name: {
                cpu: Reading(*READING.unpack(os.read(descriptor, READING.size)))
                for cpu, descriptor in by_cpu.items()
                if cpus is None or cpu in cpus
            }
            for name, by_cpu in self._descriptors.items()
        }

    def enable_only(self, names: Collection[str]) -> None:
        """Disables the others first, so that their counters are free."""
        for name in sorted(self._descriptors, key=names.__contains__):
            for descriptor in self._descriptors[name].values():
                fcntl.ioctl(descriptor, ENABLE if name in names else DISABLE)

    def _close(self, name: str) -> None:
        for descriptor in self._descriptors.pop(name).values():
            os.close(descriptor)

    def close(self) -> None:
        for name in list(self._descriptors):
            self._close(name)
