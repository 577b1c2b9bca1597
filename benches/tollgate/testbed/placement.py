"""Decides which of the host's CPUs each role runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from tollgate.host.cpus import Core, CoreKind, closest_first
from tollgate.model.cell import ResolvedCell
from tollgate.model.definitions import ROLES, Role
from tollgate.model.drivers import Accelerator
from tollgate_analysis import records


@dataclass(frozen=True)
class Placement:
    """The CPUs of each role. The default pins nothing, which suits remote hosts."""

    cpus: Mapping[Role, list[int]] = field(default_factory=dict)  # the host's, for its container or its QEMU
    apart: bool = False  # each role has cores of its own
    guest_size: int | None = None  # the virtual CPUs of the guest, where one holds all three roles
    in_guest: Mapping[Role, list[int]] = field(default_factory=dict)  # those of each role
    record: records.Placement | None = None

    @property
    def all_cpus(self) -> list[int]:
        return sorted({cpu for cpus in self.cpus.values() for cpu in cpus})

    def taskset(self, role: Role) -> list[str]:
        """A taskset prefix for a command, so that it allocates its memory on the role's NUMA node."""
        return ["taskset", "--cpu-list", ",".join(map(str, self.cpus[role]))] if self.cpus else []


def _guest_size(cell: ResolvedCell, accelerator: Accelerator | None) -> int:
    counts = [each.cpus for each in cell.allotments.values()]
    # While a guest adds a hook, QEMU can run stale code on another emulated CPU, and the guest panics.
    return 1 if accelerator == "tcg" and max(counts) == 1 else sum(counts)


def _wanted(cell: ResolvedCell) -> dict[Role, int]:
    """Cores for each role. QEMU gets one more, for the threads that move its guest's packets and blocks."""
    extra = 1 if cell.platform_entry.traits.guest_per_role else 0
    return {role: cell.allotments[role].cpus + extra for role in ROLES}


def _demand(cell: ResolvedCell, accelerator: Accelerator | None) -> int:
    """The cores that a boot needs so that nothing in it shares one."""
    traits = cell.platform_entry.traits
    return (
        _guest_size(cell, accelerator) + 1
        if traits.qemu and traits.containers
        else sum(_wanted(cell).values())
    )


def _limits(cell: ResolvedCell) -> dict[Role, int]:
    """The containers whose `cpus` the user has set. That limit applies even where the roles share cores."""
    if not cell.platform_entry.traits.containers:
        return {}
    return {role: cell.allotments[role].cpus for role in ROLES if f"{role}.cpus" in dict(cell.chosen)}


def _share_out(wanted: Mapping[Role, int], cpus: Sequence[int]) -> dict[Role, list[int]]:
    """In the order of the roles, starting over when all CPUs are taken.

    The security role lies between the others. So if it is across a cache or a socket from one of them, plain
    routing crosses that boundary too, and the baseline pays for it as the defence does.
    """
    supply = cycle(cpus)
    return {role: list(islice(supply, count)) for role, count in wanted.items()}


def _among_roles(cell: ResolvedCell, cores: Sequence[int], siblings: Sequence[int]) -> dict[Role, list[int]]:
    wanted, every = _wanted(cell), [*cores, *siblings]
    if sum(wanted.values()) <= len(cores):
        return _share_out(wanted, cores)
    return {role: sorted(every) for role in ROLES} | _share_out(_limits(cell), every)


def _choose_cores(
    cells: Sequence[ResolvedCell], accelerator: Accelerator | None, kinds: Sequence[CoreKind]
) -> tuple[CoreKind, list[Core]]:
    """One kind and one order for the whole run, so that no two cells differ in their hardware.

    It is the fastest of the kinds that give the most boots cores of their own.
    """
    local = [cell for cell in cells if not cell.platform_entry.traits.remote]
    demands = {_demand(cell, accelerator) for cell in local}
    widest = max((count for cell in local for count in _limits(cell).values()), default=0)

    def met(kind: CoreKind) -> list[int]:
        return [demand for demand in demands if demand <= len(kind.cores)]

    kind = max(kinds, key=lambda kind: (len(kind.threads) >= widest, len(met(kind))))
    return kind, closest_first(kind.cores, max(met(kind), default=0))


def place(
    cell: ResolvedCell,
    cells: Sequence[ResolvedCell],
    accelerator: Accelerator | None,
    kinds: Sequence[CoreKind],
) -> Placement:
    """For the boot of `cell`, in a run that consists of `cells`."""
    traits = cell.platform_entry.traits
    if traits.remote:
        return Placement()
    kind, cores = _choose_cores(cells, accelerator, kinds)
    firsts = [core.threads[0] for core in cores]
    demand = _demand(cell, accelerator)
    exclusive = demand <= len(cores)
    guest_size, in_guest = None, {}
    if traits.qemu and traits.containers:
        cpus = dict.fromkeys(ROLES, firsts[:demand] if exclusive else kind.threads)
        guest_size = min(_guest_size(cell, accelerator), len(kind.threads))
        in_guest = _among_roles(cell, range(guest_size), [])
    else:
        cpus = _among_roles(cell, firsts, [cpu for core in cores for cpu in core.threads[1:]])
    used = [core for core in cores if any(set(core.threads) & set(share) for share in cpus.values())]
    record = records.Placement(
        cpus={str(role): share for role, share in cpus.items()},
        exclusive=exclusive,
        sockets=len({core.socket for core in used}),
        numa_nodes=len({core.node for core in used}),
        l3_caches=len({(core.socket, core.l3) for core in used}),
        core_kind=kind.name if len(kinds) > 1 else None,
    )
    return Placement(cpus, exclusive and guest_size is None, guest_size, in_guest, record)
