"""Whether KVM works. /dev/kvm can exist where a guest hangs, so only a boot tells."""

import os
from pathlib import Path

from tollgate import cache
from tollgate.model.drivers import Accelerator

DEVICE = Path("/dev/kvm")
FORBIDDEN = "you may not open /dev/kvm (join the group kvm, or add --root)"


def _cache_key() -> str:
    return cache.digest(Path("/proc/sys/kernel/random/boot_id").read_text())


def forbidden(root: bool) -> bool:
    """`root`: the testbed is made with sudo, so the user's own rights do not count."""
    return DEVICE.exists() and not (root or os.access(DEVICE, os.R_OK | os.W_OK))


def known(root: bool = False) -> Accelerator | None:
    """Whether KVM works, or None if no guest has been tried since the host booted."""
    if forbidden(root) or not DEVICE.exists():
        return "tcg"
    if not (folder := cache.location("kvm", _cache_key())).is_dir():
        return None
    return "kvm" if (folder / "works").exists() else "tcg"


def remember(works: bool) -> None:
    """Stores the verdict until the host reboots."""
    cache.entry("kvm", _cache_key(), lambda folder: (folder / ("works" if works else "fails")).touch())
