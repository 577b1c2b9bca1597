"""What the user asked for, with the profile filled in. A run is planned from this alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from tollgate.model.definitions import Value

PAPER_TOOLS = ("iperf3-tcp", "netperf-stream", "nuttcp", "redis", "mysql", "fio")


@dataclass(frozen=True)
class Profile:
    trials: int
    duration: int
    warmup: int
    workloads: tuple[str, ...]


PROFILES = {
    "quick": Profile(3, 2, 1, ("iperf3-tcp", "netperf-rr", "redis")),
    "standard": Profile(5, 5, 1, PAPER_TOOLS),
    "paper": Profile(3, 300, 10, PAPER_TOOLS),
}


def _paths(value: object) -> object:
    """Results of format 1 have one path for the rules, or none."""
    if value is None:
        return []
    return [value] if isinstance(value, str | Path) else value


def _with_parents(path: str) -> list[Path]:
    return [Path(path), *Path(path).parents]


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    configs: list[str]
    workloads: list[str]  # empty: those of the suite or the profile
    suite: str | None
    profile: str
    trials: int
    duration: int  # whole seconds, since most of the tools take no fraction
    warmup: int
    settings: dict[str, list[Value]]
    defaults: dict[str, Value] = {}  # with --from: the parameter values of the stored run
    rules: Annotated[list[Path], BeforeValidator(_paths)]  # files, folders and archives
    variables: dict[str, str] = {}
    extensions: list[Path]
    seed: int
    accelerator: Literal["auto", "kvm", "tcg"] = "auto"
    common_rules: bool = False
    allow_bypass: bool = False
    precision: float | None = None
    budget: float = 1800  # seconds that --precision may add
    shard: tuple[int, int] | None = None  # I and N
    inventory: Path | None = None
    root: bool = False
    capture: bool = False
    tune: bool = False
    flamegraph: bool = False
    repeats: Path | None = None  # the results that --from names
    # With --from: the part of that run's plan to measure. Empty: all of it.
    only_configs: list[str] = []
    only_workloads: list[str] = []

    def with_files(self, places: Mapping[str, str]) -> "Request":
        """The same request, with each of its files in the place that `places` gives for it."""

        # A folder has moved with the files in it.
        moves = {
            old: new
            for file, place in places.items()
            for old, new in zip(_with_parents(file), _with_parents(place), strict=False)
        }

        def moved(path: Path) -> Path:
            return moves.get(path, path)

        return self.model_copy(
            update={
                "rules": [moved(path) for path in self.rules],
                "inventory": self.inventory and moved(self.inventory),
                "extensions": [moved(file) for file in self.extensions],
                "settings": {
                    key: [places.get(value, value) if isinstance(value, str) else value for value in values]
                    for key, values in self.settings.items()
                },
            }
        )
