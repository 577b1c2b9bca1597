"""Whether KVM works. /dev/kvm can exist where a guest hangs, so only a boot tells."""

import os
import sys
from pathlib import Path

from tollgate import cache
from tollgate.entries.definitions import Definitions
from tollgate.kits.kit import Kit
from tollgate.platforms import qemu
from tollgate.rig.enclosure import Enclosure
from tollgate.rig.testbed import Accelerator, Allotment, Order

TIME_LIMIT = 20
DEVICE = Path("/dev/kvm")
FORBIDDEN = "you may not open /dev/kvm (join the group kvm, or add --root)"


def _key() -> str:
    return cache.digest(Path("/proc/sys/kernel/random/boot_id").read_text())


def forbidden(root: bool) -> bool:
    """`root`: the testbed is made with sudo, so the user's own rights do not count."""
    return DEVICE.exists() and not (root or os.access(DEVICE, os.R_OK | os.W_OK))


def known(root: bool = False) -> Accelerator | None:
    """None until a guest has been tried since the host booted."""
    if forbidden(root) or not DEVICE.exists():
        return "tcg"
    if not (folder := cache.location("kvm", _key())).is_dir():
        return None
    return "kvm" if (folder / "works").exists() else "tcg"


def find(kit: Kit, definitions: Definitions, enclosure: Enclosure) -> Accelerator:
    def try_kvm(folder: Path) -> None:
        print(f"Trying KVM with one guest, for up to {TIME_LIMIT} s.", file=sys.stderr)
        with enclosure.room() as room:
            order = Order(kit, definitions.platforms["vm"], definitions.topology, {}, "kvm", room)
            guest = qemu.Guest(order, "client", Allotment(cpus=1, memory=768))
            guest.start()
            if guest.answer().greets_within(TIME_LIMIT):
                (folder / "works").touch()

    if forbidden(enclosure.root):
        print(f"VMs are emulated, because {FORBIDDEN}.", file=sys.stderr)
    if not known(enclosure.root):
        cache.entry("kvm", _key(), try_kvm)
    return known(enclosure.root) or "tcg"
