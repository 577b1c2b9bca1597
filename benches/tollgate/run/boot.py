"""A booted testbed, on which defences are started and stopped."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from tollgate.errors import TollgateError, TrialError
from tollgate.host import cpus
from tollgate.kits.kit import Kit
from tollgate.measuring.metrics import Meter
from tollgate.model.cell import ResolvedCell
from tollgate.model.drivers import Accelerator
from tollgate.model.plan import Plan
from tollgate.platforms import BOOT
from tollgate.testbed import defence, hooks, pinning, placement
from tollgate.testbed.defence import RunningDefence
from tollgate.testbed.leaks import LeakCheck
from tollgate.testbed.links import LinkSetup
from tollgate.testbed.namespaces import RunNamespaces
from tollgate.testbed.servers import Servers
from tollgate.testbed.testbed import BootRequest, Testbed


class LeakError(TollgateError):
    """A defence left something behind, so later trials need a new boot."""


@dataclass(frozen=True)
class Boot:
    testbed: Testbed
    links: LinkSetup
    servers: Servers
    meter: Meter
    leaks: LeakCheck

    @contextmanager
    def defended(self, cell: ResolvedCell) -> Iterator[list[RunningDefence]]:
        chain = cell.chain
        self.links.apply(cell.link, bridged=cell.link.wire and not cell.defences)
        self.meter.ready()
        roles = list({role for each in chain for role in each.by_role}) if cell.defences else []
        # A host defence confines the server, so the server and its data are made anew under it.
        confining = any(each.wrap or each.definition.proof.process for each in chain)
        if confining:
            self.servers.stop_all()
        with ExitStack() as stack:
            with self.leaks.starting(roles, cell.link):
                running = [defence.start(each, self.testbed, stack) for each in chain]
            if confining:
                stack.callback(self.servers.stop_all)
            yield running
        for each in running:
            if each.hung:
                raise LeakError(f"{each.name} did not stop: {each.hung[0]} hung.")
        if left := self.leaks.left(roles, cell.defences):
            raise LeakError(f"{cell.defence} {left}")
        if roles:
            self.links.forget()


@contextmanager
def booted(
    plan: Plan, cell: ResolvedCell, kit: Kit, namespaces: RunNamespaces, accelerator: Accelerator | None
) -> Iterator[Boot]:
    """The testbed of `cell`, and of every cell with the same platform and allotments."""
    platform, allotments = cell.platform_entry, cell.allotments
    with namespaces.boot() as inside:
        request = BootRequest(
            kit,
            platform,
            plan.topology,
            allotments,
            accelerator if platform.machine else None,
            inside,
            plan.inventory,
            placement.place(cell, plan.cells, accelerator, cpus.kinds()),
        )
        try:
            testbed = replace(BOOT[platform.driver](request), placement=request.placement)
        except TrialError as error:
            raise TollgateError(f"{cell.platform}: {error}") from None
        pinning.pin(testbed, request)
        testbed = replace(testbed, checks=[*testbed.checks, hooks.check(testbed)])
        meter = Meter(testbed, namespaces.host, allotments)
        yield Boot(
            testbed,
            LinkSetup(testbed, plan.topology, plan.client_addresses),
            Servers(testbed),
            meter,
            LeakCheck(testbed),
        )
