"""The host's CPU topology, from sysfs."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

CPUS = Path("/sys/devices/system/cpu")
# Cores of one design differ by a few percent in their top speed, and a small core by a quarter or more.
SAME_SPEED = 0.85


@dataclass(frozen=True)
class Core:
    threads: tuple[int, ...]  # the CPU numbers that this process may use
    socket: int
    node: int  # NUMA
    l3: int  # the lowest CPU that shares its L3 cache

    @property
    def location(self) -> tuple[int, int, int]:
        return self.socket, self.node, self.l3


@dataclass(frozen=True)
class CoreKind:
    """Cores that are alike, such as the performance cores of a hybrid processor."""

    name: str
    cores: tuple[Core, ...]

    @property
    def threads(self) -> list[int]:
        return sorted(cpu for core in self.cores for cpu in core.threads)


def _cpu_list(text: str) -> list[int]:
    """Reads the kernel's notation, such as 0-3,8."""
    ranges = (part.split("-") for part in text.split(",") if part)
    return [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]


def _read(file: Path) -> str:
    """Empty where this kernel or this processor has no such file."""
    return file.read_text().strip() if file.exists() else ""


def governors(root: Path = CPUS) -> list[Path]:
    """The files of the online CPUs. An offline CPU keeps its file, but reading it fails with EBUSY."""
    files = (root / f"cpu{cpu}/cpufreq/scaling_governor" for cpu in _cpu_list(_read(root / "online")))
    return [file for file in files if file.exists()]


def kinds(allowed: Collection[int] | None = None, root: Path = CPUS) -> list[CoreKind]:
    """The cores of the `allowed` CPUs, by default this process's. The fastest kind comes first."""
    allowed = os.sched_getaffinity(0) if allowed is None else allowed
    # A hybrid processor has one PMU for each design of core. Their folders are in /sys/devices.
    pmus = {
        cpu: file.parent.name for file in root.parents[1].glob("*/cpus") for cpu in _cpu_list(_read(file))
    }
    threads: dict[str, list[int]] = defaultdict(list)
    for cpu in sorted(allowed):
        threads[_read(root / f"cpu{cpu}/topology/thread_siblings_list") or str(cpu)].append(cpu)
    speeds = {
        tuple(cpus): int(_read(root / f"cpu{cpus[0]}/cpufreq/cpuinfo_max_freq") or 0)
        for cpus in threads.values()
    }

    found: dict[tuple[str, str, int], list[Core]] = defaultdict(list)
    top_speeds: dict[tuple[str, str], int] = {}
    for cpus, speed in sorted(speeds.items(), key=lambda item: -item[1]):
        folder = root / f"cpu{cpus[0]}"
        l3 = next((file.parent for file in folder.glob("cache/index*/level") if _read(file) == "3"), None)
        design = pmus.get(cpus[0], ""), _read(l3 / "size") if l3 else ""
        if speed < SAME_SPEED * top_speeds.setdefault(design, speed):
            top_speeds[design] = speed
        found[*design, top_speeds[design]].append(
            Core(
                cpus,
                socket=int(_read(folder / "topology/physical_package_id") or 0),
                node=next((int(link.name.removeprefix("node")) for link in folder.glob("node[0-9]*")), 0),
                l3=min(_cpu_list(_read(l3 / "shared_cpu_list")) if l3 else [], default=0),
            )
        )
    return [
        CoreKind(_name(*key), tuple(sorted(cores, key=lambda core: core.threads)))
        for key, cores in found.items()
    ]


def _name(pmu: str, l3_size: str, kilohertz: int) -> str:
    parts = [pmu, f"{kilohertz / 1e6:.1f} GHz" if kilohertz else "", f"L3 of {l3_size}" if l3_size else ""]
    return ", ".join(filter(None, parts))


def closest_first(cores: Sequence[Core], count: int) -> list[Core]:
    """Orders the cores so that the first `count` share an L3 cache, or else a NUMA node, or else a socket.

    Within that, larger caches, nodes and sockets are filled first, one after the other.
    """
    sizes = Counter(core.location[:depth] for core in cores for depth in range(4))
    home: tuple[int, ...] = ()
    for depth in (3, 2, 1):
        largest = max((place for place in sizes if len(place) == depth), key=sizes.__getitem__)
        if sizes[largest] >= count:
            home = largest
            break

    def rank(core: Core) -> list[tuple[int, int]]:
        levels = [(-sizes[core.location[: depth + 1]], core.location[depth]) for depth in range(3)]
        return [(core.location[: len(home)] != home, 0), *levels]

    return sorted(cores, key=rank)
