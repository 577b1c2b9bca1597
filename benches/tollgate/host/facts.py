"""Describes the host that a run was measured on."""

import os
import re
from pathlib import Path

from tollgate import cache, programs
from tollgate.host.cpus import CPUS, governors
from tollgate_analysis.records import Host

TURBO_OFF = {"intel_pstate/no_turbo": "1", "cpufreq/boost": "0"}
UNKNOWN = "not exposed"


def noise(root: Path = CPUS) -> dict[str, str]:
    """The host's settings and load, which can make one run differ from the next."""

    def values(pattern: str) -> list[str]:
        return sorted({file.read_text().strip() for file in root.glob(pattern)})

    turbo = ["off" if value == off else "on" for name, off in TURBO_OFF.items() for value in values(name)]
    ticks = [int(count) for count in Path("/proc/stat").read_text().split()[1:9]]
    return {
        "governor": ", ".join(sorted({file.read_text().strip() for file in governors(root)})) or UNKNOWN,
        "turbo": turbo[0] if turbo else UNKNOWN,
        "smt": {"1": "on", "0": "off"}.get("".join(values("smt/active")), UNKNOWN),
        "load": f"{os.getloadavg()[0]:.2f}",
        "steal": f"{ticks[7] / sum(ticks):.1%}",
    }


def nearest(path: Path) -> Path:
    """The path, or the deepest folder above it that exists."""
    return next(place for place in (path, *path.parents) if place.exists())


def on_disk(path: Path) -> bool:
    return programs.run("stat", "--file-system", "--format=%T", nearest(path)).strip() not in (
        "tmpfs",
        "ramfs",
    )


def describe() -> Host:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cpu = model[1] if model else os.uname().machine
    return Host(
        id=cache.digest(os.uname().nodename, cpu)[:12],
        cpu=cpu,
        cores=len(os.sched_getaffinity(0)),
        memory=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        kernel=os.uname().release,
        noise=noise(),
    )
