"""The words of an entry's `needs`, and whether a platform has them on this host."""

from tollgate.definitions import Platform
from tollgate.errors import unknown

FEATURES = ("guest-kernel",)


def lack(feature: str, platform: Platform) -> str | None:
    """The rest of a sentence that starts with the entry's name, or None if nothing lacks."""
    if feature not in FEATURES:
        raise unknown("need", feature, FEATURES)
    if platform.machine is None:
        return "changes the kernel, and Tollgate never changes the host's"
    return None
