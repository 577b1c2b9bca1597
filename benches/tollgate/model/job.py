"""A workload or a defence with its parameters, rules and files filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tollgate.model.definitions import Defence, Role, Workload
from tollgate.model.ruleset import Ruleset


@dataclass(frozen=True)
class Job:
    """A workload, as it runs in the timed window, in the warm-up and for the proof."""

    name: str
    timed: Workload
    warmup: Workload
    rerun: Workload  # like `timed`, but it runs until the proof kills it
    files: Mapping[str, bytes]  # its `files` and file parameters, by their paths in the roles
    converted: Mapping[str, Path] = field(default_factory=dict)  # the same, for files too large for memory


@dataclass(frozen=True)
class ResolvedDefence:
    name: str
    position: int  # in its chain
    by_role: dict[Role, Defence]
    files: Mapping[Role, Mapping[str, bytes]]  # its `files`, file parameters and rules, by their paths
    ruleset: Ruleset | None
    custom: bool = False  # it takes rules, variables or a suricata.yaml from the user

    @property
    def role(self) -> Role:
        """Its first role, in which its counters are read."""
        return next(iter(self.by_role))

    @property
    def definition(self) -> Defence:
        return self.by_role[self.role]

    @property
    def wrap(self) -> list[str]:
        return self.by_role["server"].wrap if "server" in self.by_role else []
