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


def _key() -> str:
    return cache.digest(Path("/proc/sys/kernel/random/boot_id").read_text())


def known() -> Accelerator | None:
    """None until a guest has been tried since the host booted."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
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

    if not known():
        cache.entry("kvm", _key(), try_kvm)
    return known() or "tcg"
