"""RAPL's energy counters, through the powercap class."""

from pathlib import Path

from tollgate_agent.counters import Sample, read

POWERCAP = Path("/sys/class/powercap")
DOMAINS = ("package", "core", "dram")


class Rapl:
    """Joules since it was made. A counter wraps within minutes, so it has to be sampled more often."""

    def __init__(self, root: Path = POWERCAP) -> None:
        self._zones: dict[str, tuple[str, int]] = {}
        self._last: dict[str, int] = {}
        self._joules: Sample = {}
        self.fault = "the host has no RAPL counters"
        try:
            # AMD's have this name too. The zones named intel-rapl-mmio repeat a package.
            for zone in sorted(root.glob("intel-rapl:*")):
                domain = (zone / "name").read_text().strip().partition("-")[0]
                if domain in DOMAINS:
                    counter = str(zone / "energy_uj")
                    self._last[counter] = int(read(counter))
                    self._zones[counter] = f"energy_{domain}", int((zone / "max_energy_range_uj").read_text())
                    self.fault = "the host's RAPL lacks this domain"
        except OSError as error:
            self._zones.clear()
            denied = isinstance(error, PermissionError)
            self.fault = "only root may read RAPL" if denied else f"RAPL cannot be read: {error.strerror}"

    def sample(self) -> Sample:
        for counter, (name, limit) in self._zones.items():
            now = int(read(counter))
            rise = now - self._last[counter]
            self._last[counter] = now
            self._joules[name] = self._joules.get(name, 0) + (rise if rise >= 0 else rise + limit) / 1e6
        return dict(self._joules)
