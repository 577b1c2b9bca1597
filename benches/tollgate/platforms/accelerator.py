"""Chooses between KVM and emulation, by booting one guest."""

import sys
from pathlib import Path

from tollgate import cache
from tollgate.host import kvm
from tollgate.kits.kit import Kit
from tollgate.model.cell import Allotment
from tollgate.model.drivers import Accelerator
from tollgate.model.plan import Plan
from tollgate.platforms import qemu
from tollgate.testbed.namespaces import RunNamespaces
from tollgate.testbed.testbed import BootRequest

TIME_LIMIT = 20


def choose(plan: Plan, kit: Kit, namespaces: RunNamespaces) -> Accelerator | None:
    """None for a plan without guests."""
    platform = next((cell.platform_entry for cell in plan.share if cell.platform_entry.traits.qemu), None)
    if platform is None:
        return None
    if plan.request.accelerator != "auto":
        return plan.request.accelerator

    def try_kvm(folder: Path) -> None:
        print(f"Trying KVM with one guest, for up to {TIME_LIMIT} s.", file=sys.stderr)
        with namespaces.boot() as inside:
            request = BootRequest(kit, platform, plan.topology, {}, "kvm", inside)
            guest = qemu.Guest(request, "security", Allotment(cpus=1, memory=768))
            guest.start()
            if guest.answer().greets_within(TIME_LIMIT):
                (folder / "works").touch()

    if kvm.forbidden(namespaces.root):
        print(f"VMs are emulated, because {kvm.FORBIDDEN}.", file=sys.stderr)
    if not kvm.known(namespaces.root):
        cache.entry("kvm", kvm.cache_key(), try_kvm)
    return kvm.known(namespaces.root) or "tcg"
