"""The host's CPU topology."""

from collections.abc import Collection
from pathlib import Path

from tollgate.host.facts import CPUS


def physical(allowed: Collection[int], root: Path = CPUS) -> list[int]:
    """One thread of each core. The fastest come first, so that a hybrid processor's small cores come last."""

    def fact(cpu: int, name: str, default: str) -> str:
        file = root / f"cpu{cpu}" / name
        return file.read_text() if file.exists() else default

    cores: dict[str, int] = {}
    for cpu in sorted(allowed):
        cores.setdefault(fact(cpu, "topology/thread_siblings_list", str(cpu)), cpu)
    return sorted(cores.values(), key=lambda cpu: -int(fact(cpu, "cpufreq/cpuinfo_max_freq", "0")))
