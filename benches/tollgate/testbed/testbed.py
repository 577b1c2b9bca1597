"""A driver's input, BootRequest, and its result, Testbed."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import Literal

from tollgate.errors import TrialError
from tollgate.kits.kit import Kit
from tollgate.model.cell import Allotment
from tollgate.model.definitions import Links, Platform, Role, Topology
from tollgate.model.drivers import Accelerator
from tollgate.model.inventory import Inventory
from tollgate.testbed.namespaces import BootNamespaces
from tollgate.testbed.node import Node
from tollgate.testbed.placement import Placement
from tollgate_analysis.records import Host


@dataclass(frozen=True)
class BootRequest:
    kit: Kit
    platform: Platform
    topology: Topology
    allotments: Mapping[Role, Allotment]
    accelerator: Accelerator | None
    namespaces: BootNamespaces
    inventory: Inventory | None = None
    placement: Placement = field(default_factory=Placement)


@dataclass(frozen=True)
class RealHost:
    description: Host
    kernel: str  # its boot id, which is equal for two roles on one host


@dataclass(frozen=True)
class PlatformCheck:
    """One step of a platform's proof."""

    claim: str
    look: Callable[[], str]
    holds: Callable[[str], bool]


@dataclass(frozen=True)
class Spare:
    """One more server role, without links, that is ready to start."""

    machine: Node  # the agent of the machine that it will run on
    start: Callable[[], Node]


@dataclass(frozen=True)
class Testbed:
    """Three roles whose links exist and have their names."""

    nodes: dict[Role, Node]
    links: Links
    # Whether a role's counters are its whole kernel's, or those of its processes.
    scope: Literal["machine", "processes"]
    accelerator: Accelerator | None
    boot: str = field(default_factory=lambda: secrets.token_hex(4))
    hosts: dict[Role, RealHost] = field(default_factory=dict)  # empty where the harness's host is the testbed
    checks: Sequence[PlatformCheck] = ()
    spare: Callable[[], AbstractContextManager[Spare]] | None = None
    # Roles in a sandbox with its own kernel, and why their counters are unknown. Their links are fixed.
    opaque: Mapping[Role, str] = field(default_factory=dict)
    placement: Placement = field(default_factory=Placement)

    def interfaces(self, role: Role) -> list[str]:
        return [end.interface for end in self.links[role].values()]

    def traffic(self, role: Role) -> dict[str, float]:
        """The counters of a role's links, and its numbers of `tcp` and `udp` packets."""
        return dict(self.nodes[role].call("flows.traffic", interfaces=self.interfaces(role)))

    def address(self, role: Role) -> str:
        """The IP address of the client or the server."""
        return self.links[role]["security"].address

    @property
    def timeout(self) -> float:
        """Seconds after which a probe counts as lost: long enough for TCP to try it several times."""
        return 20.0 if self.accelerator == "tcg" else 8.0


def log_reader(node: Node, path: str) -> Callable[[], str]:
    def read() -> str:
        with suppress(TrialError):
            return node.read(path, -8192)
        return ""

    return read
