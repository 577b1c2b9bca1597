"""A configuration, a workload and one choice of parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal

from tollgate.model.definitions import Platform, Role, Value
from tollgate.model.job import Job, ResolvedDefence
from tollgate_analysis.records import Link

Choices = tuple[tuple[str, Value], ...]


@dataclass(frozen=True)
class Cell:
    """The unit of measurement: the trials of one cell are repeats of each other."""

    config: str
    platform: str
    defences: tuple[str, ...]  # in the order of the chain; empty for a baseline and a control
    workload: str
    kind: Literal["baseline", "control", "defence"]
    link: Link
    chosen: Choices  # the parameters that the user or the suite set, where they bear on this cell
    shown: Choices  # `chosen` as the results give it: a file by its name instead of its path
    varied: Choices  # the part of `shown` that differs between cells
    with_units: Choices = ()  # the part of `chosen` that has units, as --set takes it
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
        """Its baseline and control, with their own baselines, and then the cell itself."""
        direct = (reference for reference in (self.baseline, self.control) if reference)
        return [*(cell for reference in direct for cell in reference.with_references()), self]

    def resolved(
        self,
        platform: Platform,
        allotments: "Mapping[Role, Allotment]",
        job: Job,
        chain: tuple[ResolvedDefence, ...],
    ) -> "ResolvedCell":
        own = {each.name: getattr(self, each.name) for each in fields(Cell)}
        return ResolvedCell(**own, platform_entry=platform, allotments=allotments, job=job, chain=chain)

    def owned_by(self, *owners: str) -> Choices:
        return tuple((key, value) for key, value in self.chosen if key.partition(".")[0] in owners)


@dataclass(frozen=True)
class Allotment:
    cpus: int
    memory: int  # MiB


@dataclass(frozen=True, kw_only=True, eq=False)
class ResolvedCell(Cell):
    """A cell with all that is needed to measure it."""

    platform_entry: Platform
    allotments: Mapping[Role, Allotment]
    job: Job
    chain: tuple[ResolvedDefence, ...]  # `none` for a baseline and a control
