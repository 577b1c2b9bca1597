"""A booted testbed, on which defences are started and stopped."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from tollgate_analysis.records import Link

from tollgate import cores, defence, residue
from tollgate.defence import Prepared, Running
from tollgate.definitions import ROLES, Role
from tollgate.enclosure import Enclosure
from tollgate.errors import TollgateError, TrialError
from tollgate.kit import Kit
from tollgate.links import Wiring
from tollgate.metrics import Meter
from tollgate.plan import Cell, Plan
from tollgate.platforms import DRIVERS
from tollgate.servers import Servers
from tollgate.testbed import Accelerator, Allotment, Order, Testbed


class Spoilt(TollgateError):
    """A defence left something behind, so later trials need a new boot."""


@dataclass(frozen=True)
class Bench:
    testbed: Testbed
    wiring: Wiring
    servers: Servers
    meter: Meter
    _clean: dict[tuple[Role, Link], set[str]] = field(default_factory=dict)

    def _snapshot(self, role: Role) -> set[str]:
        return residue.snapshot(self.testbed.nodes[role], self.testbed.interfaces(role))

    @contextmanager
    def defended(self, cell: Cell, chain: list[Prepared]) -> Iterator[list[Running]]:
        self.wiring.apply(cell.link, bridged=cell.link.wire and not cell.defences)
        self.meter.ready()
        roles = {role for each in chain for role in each.by_role} if cell.defences else set()
        for role in roles:
            if (role, cell.link) not in self._clean:
                self._clean[role, cell.link] = self._snapshot(role)
        # A server starts and ends under the host defence that it is measured with, and so does its data.
        confining = any(each.wrap or each.definition.proof.process for each in chain)
        if confining:
            self.servers.stop_all()
        with ExitStack() as stack:
            running = [defence.start(each, self.testbed, stack) for each in chain]
            if confining:
                stack.callback(self.servers.stop_all)
            yield running
        for role in roles:
            if changes := self._snapshot(role) ^ self._clean[role, cell.link]:
                raise Spoilt(f"{cell.defence} left the {role} role changed: {min(changes)[:120]}")


@contextmanager
def booted(
    plan: Plan, cell: Cell, kit: Kit, enclosure: Enclosure, accelerator: Accelerator | None
) -> Iterator[Bench]:
    """The testbed of `cell`, and of every cell with the same platform and allotments."""
    known = plan.catalogue.all
    platform = known.platforms[cell.platform]
    allotments = {
        role: Allotment(**{key: int(str(size)) for key, size in plan.values(cell, role).items()})
        for role in ROLES
    }
    with enclosure.room() as room:
        order = Order(
            kit,
            platform,
            known.topology,
            allotments,
            accelerator if platform.machine else None,
            room,
            plan.inventory,
            cores.of_containers(allotments, cell),
        )
        try:
            testbed = DRIVERS[platform.driver](order)
        except TrialError as error:
            raise TollgateError(f"{cell.platform}: {error}") from None
        meter = Meter(testbed, enclosure.host, cores.pin(testbed, order, cell))
        yield Bench(testbed, Wiring(testbed, known.topology), Servers(testbed), meter)
