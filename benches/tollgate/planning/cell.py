"""A configuration, a workload and one choice of parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tollgate.entries.definitions import Value
from tollgate_analysis.records import Link

Choices = tuple[tuple[str, Value], ...]


@dataclass(frozen=True)
class Cell:
    """Its trials are repeats of each other."""

    config: str
    platform: str
    defences: tuple[str, ...]  # in the order of the chain; empty for a baseline and a control
    workload: str
    kind: Literal["baseline", "control", "defence"]
    link: Link
    chosen: Choices  # the parameters that the user or the suite set, where they bear on this cell
    shown: Choices  # the same as the results give them: a file by its name, which holds wherever it is
    varied: Choices  # those of them that tell cells apart
    baseline: "Cell | None" = None
    control: "Cell | None" = None

    @property
    def defence(self) -> str:
        return "+".join(self.defences) or ("control" if self.kind == "control" else "none")

    @cached_property
    def point(self) -> str:
        return ",".join(
            f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in self.varied
        )

    @cached_property
    def key(self) -> str:
        return f"{self.platform}/{self.defence} {self.workload} {self.point}".strip()

    def with_references(self) -> list["Cell"]:
        """All that its ratios need, and then itself."""
        direct = (reference for reference in (self.baseline, self.control) if reference)
        return [*(cell for reference in direct for cell in reference.with_references()), self]

    def owned_by(self, *owners: str) -> Choices:
        return tuple((key, value) for key, value in self.chosen if key.partition(".")[0] in owners)
