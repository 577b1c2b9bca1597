"""A booted testbed, on which defences are started and stopped."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tollgate.entries.definitions import ROLES
from tollgate.errors import TollgateError, TrialError
from tollgate.kits.kit import Kit
from tollgate.measuring.metrics import Meter
from tollgate.planning.cell import Cell
from tollgate.planning.plan import Plan
from tollgate.platforms import DRIVERS
from tollgate.rig import cores, defence
from tollgate.rig.defence import Prepared, Running
from tollgate.rig.enclosure import Enclosure
from tollgate.rig.links import Wiring
from tollgate.rig.residue import Residues
from tollgate.rig.servers import Servers
from tollgate.rig.testbed import Accelerator, Allotment, Order, Testbed


class Spoilt(TollgateError):
    """A defence left something behind, so later trials need a new boot."""


@dataclass(frozen=True)
class Bench:
    testbed: Testbed
    wiring: Wiring
    servers: Servers
    meter: Meter
    residues: Residues

    @contextmanager
    def defended(self, cell: Cell, chain: list[Prepared]) -> Iterator[list[Running]]:
        self.wiring.apply(cell.link, bridged=cell.link.wire and not cell.defences)
        self.meter.ready()
        roles = list({role for each in chain for role in each.by_role}) if cell.defences else []
        # A server starts and ends under the host defence that it is measured with, and so does its data.
        confining = any(each.wrap or each.definition.proof.process for each in chain)
        if confining:
            self.servers.stop_all()
        with ExitStack() as stack:
            with self.residues.starting(roles, cell.link):
                running = [defence.start(each, self.testbed, stack) for each in chain]
            if confining:
                stack.callback(self.servers.stop_all)
            yield running
        for each in running:
            if each.hung:
                raise Spoilt(f"{each.name} did not stop: {each.hung[0]} hung.")
        if left := self.residues.left(roles, cell.defences):
            raise Spoilt(f"{cell.defence} {left}")
        if roles:
            self.wiring.forget()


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
        yield Bench(testbed, Wiring(testbed, known.topology), Servers(testbed), meter, Residues(testbed))
