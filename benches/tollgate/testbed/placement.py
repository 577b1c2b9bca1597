"""Gives the roles their CPUs."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from tollgate.host.cpus import physical
from tollgate.model.cell import Allotment, Cell
from tollgate.model.definitions import ROLES, Role
from tollgate.testbed.testbed import BootRequest, Testbed


@dataclass(frozen=True)
class Placement:
    allotted: Mapping[Role, int]
    apart: bool = False  # each role has cores of its own
    host_cpus: tuple[int, ...] = ()  # those cores, where they are the host's


def share_out(wanted: Mapping[Role, int], cpus: Sequence[int]) -> dict[Role, list[int]]:
    """In turn, starting over when all are taken."""
    supply = cycle(cpus)
    return {role: list(islice(supply, count)) for role, count in wanted.items()}


def _shares(
    allotted: Mapping[Role, int], cell: Cell, allowed: Collection[int], cores: Sequence[int], guests: bool
) -> tuple[dict[Role, list[int]], bool]:
    """Each role gets cores of its own where there are enough, and the second value says so.

    Otherwise the roles share them all, but a container whose CPUs the user has set is still held to so many.
    """
    # QEMU moves a guest's packets and blocks in threads of its own.
    wanted = {role: count + guests for role, count in allotted.items()}
    if sum(wanted.values()) <= len(cores):
        return share_out(wanted, cores), True
    chosen = {role: wanted[role] for role in ROLES if not guests and f"{role}.cpus" in dict(cell.chosen)}
    return share_out(chosen, [*cores, *sorted(set(allowed) - set(cores))]), False


def of_containers(allotments: Mapping[Role, Allotment], cell: Cell) -> dict[Role, list[int]]:
    """What `pin` will give the host's containers. A sandbox has to know as it starts, to size itself."""
    allowed = os.sched_getaffinity(0)
    allotted = {role: allotments[role].cpus for role in ROLES}
    return _shares(allotted, cell, allowed, physical(allowed), guests=False)[0]


def pin(testbed: Testbed, request: BootRequest, cell: Cell) -> Placement:
    allotted = {role: request.allotments[role].cpus for role in ROLES}
    guests = testbed.scope == "machine"
    nested = bool(request.platform.machine) and not guests
    if guests and not request.platform.machine:
        return Placement(allotted)
    allowed = range(testbed.nodes["security"].hello()["cpus"]) if nested else os.sched_getaffinity(0)
    cores = list(allowed) if nested else physical(allowed)
    shares, apart = _shares(allotted, cell, allowed, cores, guests)
    for role, cpus in shares.items():
        if nested:
            testbed.nodes[role].call("affinity.confine", cpus=cpus)
        else:
            request.namespaces.node.call("affinity.confine", cpus=cpus, service=role)
    if nested or not apart:
        return Placement(allotted)
    return Placement(allotted, True, tuple(cpu for cpus in shares.values() for cpu in cpus))
