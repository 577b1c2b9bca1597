"""Chooses between KVM and emulation, by watching the guest kernel start under each."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from tollgate.host import kvm
from tollgate.kits.kit import Kit
from tollgate.model.cell import Allotment
from tollgate.model.drivers import Accelerator
from tollgate.model.plan import Plan
from tollgate.platforms import qemu
from tollgate.testbed.namespaces import RunNamespaces
from tollgate.testbed.testbed import BootRequest

COMMAND_LINE = "earlyprintk=ttyS0 console=ttyS0 loglevel=7 no_timer_check panic=-1"
FIRST_LINE, LAST_LINE = "Linux version", " as init process"
GRACE = 5  # seconds


def kvm_works(started: Callable[[Accelerator], AbstractContextManager[qemu.Guest]]) -> bool | None:
    """None if the kernel does not start under emulation either, which says nothing about KVM.

    The emulated start reads the files into the page cache and shows how fast the host is right now,
    so a slow or busy host is not taken for one whose KVM hangs.
    """
    began = time.monotonic()
    with started("tcg") as guest:
        if not guest.prints_within(FIRST_LINE, qemu.boot_limit("tcg")):
            return None
        emulated = time.monotonic() - began
    with started("kvm") as guest:
        if not guest.prints_within(FIRST_LINE, GRACE + 3 * emulated):
            return False
        return guest.prints_within(LAST_LINE, qemu.boot_limit("kvm"))


def choose(plan: Plan, kit: Kit, namespaces: RunNamespaces) -> Accelerator | None:
    """None for a plan without guests."""
    platform = next((cell.platform_entry for cell in plan.share if cell.platform_entry.traits.qemu), None)
    if platform is None:
        return None
    if plan.request.accelerator != "auto":
        return plan.request.accelerator

    @contextmanager
    def started(accelerator: Accelerator) -> Iterator[qemu.Guest]:
        with namespaces.boot() as inside:
            request = BootRequest(kit, platform, plan.topology, {}, accelerator, inside)
            guest = qemu.Guest(request, "security", Allotment(cpus=1, memory=768))
            guest.replace_command_line(COMMAND_LINE)
            guest.start()
            yield guest

    if kvm.forbidden(namespaces.root):
        print(f"VMs are emulated, because {kvm.FORBIDDEN}.", file=sys.stderr)
    if not kvm.known(namespaces.root):
        print("Trying whether a kernel starts with KVM.", file=sys.stderr)
        if (works := kvm_works(started)) is not None:
            kvm.remember(works)
    return kvm.known(namespaces.root) or "tcg"
