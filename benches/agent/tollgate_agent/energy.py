"""RAPL's energy counters, through the powercap class."""

import re
from pathlib import Path

from tollgate_agent.counters import Sample, read

POWERCAP = Path("/sys/class/powercap")
CPUINFO = Path("/proc/cpuinfo")
METRICS = ("energy_package", "energy_core", "energy_dram")
AMD = re.compile(r"^vendor_id\s*: (AuthenticAMD|HygonGenuine)", re.MULTILINE)


class Rapl:
    """Joules since it was made. A counter wraps within minutes, so it has to be sampled more often."""

    def __init__(self, root: Path = POWERCAP, cpuinfo: Path = CPUINFO) -> None:
        self._zones: dict[str, tuple[str, int]] = {}  # by file, the metric and the value at which it wraps
        self._last: dict[str, int] = {}
        self._joules: Sample = {}
        self.missing: dict[str, str] = {}  # the metrics that cannot be counted, and why
        try:
            self._find_zones(root, amd=bool(AMD.search(cpuinfo.read_text())))
            reason = "the host's RAPL lacks this domain" if self._zones else "the host has no RAPL counters"
        except OSError as error:
            self._zones.clear()
            denied = isinstance(error, PermissionError)
            reason = "only root may read RAPL" if denied else f"RAPL cannot be read: {error.strerror}"
        counted = {metric for metric, _ in self._zones.values()}
        self.missing = {metric: reason for metric in METRICS if metric not in counted} | self.missing

    def _find_zones(self, root: Path, amd: bool) -> None:
        packages = set()
        # AMD's zones have this name too. Those named intel-rapl-mmio repeat a package.
        for zone in sorted(root.glob("intel-rapl:*")):
            name = (zone / "name").read_text().strip()
            metric = f"energy_{name.partition('-')[0]}"
            if amd and name == "core":
                self.missing[metric] = "on AMD, RAPL's core domain covers only one core"
                continue
            # Some kernels give an AMD package a zone for each die, and each reads the whole package.
            package = name.partition("-die-")[0]
            if metric not in METRICS or (amd and package in packages):
                continue
            packages.add(package)
            counter = str(zone / "energy_uj")
            self._last[counter] = int(read(counter))
            self._zones[counter] = metric, int((zone / "max_energy_range_uj").read_text())

    def sample(self) -> Sample:
        for counter, (name, limit) in self._zones.items():
            now = int(read(counter))
            rise = now - self._last[counter]
            self._last[counter] = now
            self._joules[name] = self._joules.get(name, 0) + (rise if rise >= 0 else rise + limit) / 1e6
        return dict(self._joules)
