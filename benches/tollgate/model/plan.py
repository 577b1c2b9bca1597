"""What planning hands to a run."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tollgate.model.cell import ResolvedCell
from tollgate.model.definitions import Topology, Value
from tollgate.model.inventory import Inventory
from tollgate.model.request import Request
from tollgate_analysis.records import Legend, Link, Skipped


@dataclass(frozen=True)
class LargeInput:
    """A file of the user's that is not held in memory."""

    file: Path
    digest: str  # SHA-256, when the run was planned


@dataclass(frozen=True)
class Inputs:
    """The user's files, by name under inputs/. They keep their relative places, which Nix paths rely on."""

    top: Path  # the original folder that the paths under inputs/ are relative to
    files: dict[str, bytes]
    executable: frozenset[str]
    large: Mapping[str, LargeInput] = field(default_factory=dict)

    @cached_property
    def digests(self) -> dict[str, str]:
        found = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        return dict(sorted((found | {name: each.digest for name, each in self.large.items()}).items()))


@dataclass(frozen=True)
class Plan:
    request: Request
    topology: Topology
    inventory: Inventory | None
    cells: Sequence[ResolvedCell]  # the whole plan
    # The cells that this run or shard measures. Those of an inner list share a boot, and the boots of a group
    # stay up together.
    groups: Sequence[Sequence[Sequence[ResolvedCell]]]
    parameters: Mapping[str, list[Value]]  # every NAME.PARAM in use, defaults included
    legends: Mapping[str, Legend]  # of the swept parameters
    skipped: Sequence[Skipped]
    inputs: Inputs
    definitions: str  # a hash of the defences, workloads and platforms in use
    root_reasons: Sequence[str]  # why a user namespace is not enough

    @property
    def links(self) -> dict[str, list[Link]]:
        """Each configuration's distinct links."""
        found: dict[str, dict[Link, None]] = {}
        for cell in self.cells:
            found.setdefault(cell.config, {})[cell.link] = None
        return {config: list(links) for config, links in found.items()}

    warnings: Sequence[str] = ()  # what the defences leave out of the user's files
    doubts: Sequence[str] = ()  # rules that the sniffer cannot read, though the run's defences may

    @property
    def client_addresses(self) -> int:
        """The largest number of client addresses that a workload of the plan uses."""
        return max(cell.job.timed.addresses or 1 for cell in self.cells)

    @property
    def share(self) -> list[ResolvedCell]:
        """The cells that this run or shard measures."""
        return [cell for group in self.groups for boot in group for cell in boot]
