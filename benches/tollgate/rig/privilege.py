"""A run takes no more privilege than it needs to measure the same as root would."""

import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cache as memoised
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tollgate.errors import TollgateError

if TYPE_CHECKING:
    from tollgate.planning.plan import Plan

Privilege = Literal["root", "user namespace"]

NAMESPACES = ("--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
NO_NAMESPACES = "this host allows no user namespaces"

# The `needs` that only real root can meet on the host's kernel.
OF_ROOT = {"apparmor", "bpf-lsm", "dm-crypt", "ebpf", "root"}

# What our NFQUEUE defences ask for. Only root may exceed net.core.rmem_max, and a full buffer drops packets.
QUEUE_BUFFER = 64 << 20
RMEM_MAX = Path("/proc/sys/net/core/rmem_max")
TUN = Path("/dev/net/tun")


@memoised
def user_namespaces_work() -> bool:
    trial = ["unshare", "--map-root-user", *NAMESPACES, "mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    return subprocess.run(trial, capture_output=True).returncode == 0


def reasons(plan: "Plan") -> list[str]:
    """Why a user namespace is not enough for this plan."""
    known = plan.catalogue.all
    found = ["--root asks for it"] * plan.request.root + [NO_NAMESPACES] * (not user_namespaces_work())
    small = int(RMEM_MAX.read_text()) < QUEUE_BUFFER
    for cell in plan.share:
        platform = known.platforms[cell.platform]
        found += [f"{cell.platform} needs it"] * ("root" in platform.needs)
        if platform.driver == "vm" and not os.access(TUN, os.R_OK | os.W_OK):
            found.append(f"you may not open {TUN}, which links VMs")
        if platform.machine or platform.driver == "ssh":
            continue
        found += ["--flamegraph profiles the host's kernel"] * plan.request.flamegraph
        entries = {name: known.defences[name] for name in cell.defences}
        for name, entry in (*entries.items(), (cell.workload, known.workloads[cell.workload])):
            found += [f"{name} needs it on the host's kernel"] * bool(OF_ROOT & {*entry.needs})
        if small and any(entry.queues for entry in entries.values()):
            found.append(
                f"net.core.rmem_max is below {QUEUE_BUFFER}, so a defence on NFQUEUE would lose packets"
            )
    return list(dict.fromkeys(found))


def needed(why: Sequence[str]) -> Privilege:
    return "root" if why or os.geteuid() == 0 else "user namespace"


def sudo(purpose: str, why: Sequence[str]) -> list[str]:
    """The words to put before a command. Any password is asked for now, while the user is there."""
    _announce(f"{purpose} with sudo, because {', and '.join(why)}.")
    try:
        refused = bool(subprocess.run(["sudo", "true"]).returncode)
    except FileNotFoundError:
        refused = True
    if refused:
        raise TollgateError(f"sudo is missing or was refused, and root is needed: {', and '.join(why)}.")
    return ["sudo", "--non-interactive", "env", f"PATH={os.environ['PATH']}"]


@memoised
def _announce(message: str) -> None:
    print(message, file=sys.stderr)


def prefix(why: Sequence[str]) -> list[str]:
    """The words that make a command root enough to build the testbed."""
    if os.geteuid() == 0:
        return []
    return sudo("The testbed is made", why) if why else ["unshare", "--map-root-user"]
