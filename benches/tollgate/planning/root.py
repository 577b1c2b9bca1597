"""A run takes no more privilege than it needs to measure the same as root would."""

import os
from collections.abc import Iterator
from pathlib import Path

from tollgate.host import privilege
from tollgate.model.cell import Cell
from tollgate.planning.selection import Selection

# The `needs` that only real root can meet on the host's kernel.
OF_ROOT = {"apparmor", "bpf-lsm", "dm-crypt", "ebpf", "root"}

# What our NFQUEUE defences ask for. Only root may exceed net.core.rmem_max, and a full buffer drops packets.
QUEUE_BUFFER = 64 << 20
RMEM_MAX = Path("/proc/sys/net/core/rmem_max")
TUN = Path("/dev/net/tun")


def _of_cell(selection: Selection, cell: Cell) -> Iterator[str]:
    known = selection.catalogue.all
    platform = known.platforms[cell.platform]
    if "root" in platform.needs:
        yield f"{cell.platform} needs it"
    if platform.traits.guest_per_role and not os.access(TUN, os.R_OK | os.W_OK):
        yield f"you may not open {TUN}, which links VMs"
    if not platform.traits.host_kernel:
        return
    if selection.request.flamegraph:
        yield "--flamegraph profiles the host's kernel"
    defences = {name: known.defences[name] for name in cell.defences}
    for name, entry in (*defences.items(), (cell.workload, known.workloads[cell.workload])):
        if OF_ROOT.intersection(entry.needs):
            yield f"{name} needs it on the host's kernel"
    if any(entry.queues for entry in defences.values()) and int(RMEM_MAX.read_text()) < QUEUE_BUFFER:
        yield f"net.core.rmem_max is below {QUEUE_BUFFER}, so a defence on NFQUEUE would lose packets"


def reasons(selection: Selection) -> list[str]:
    """Why a user namespace is not enough for these cells."""
    found = ["--root asks for it"] if selection.request.root else []
    if not privilege.user_namespaces_work():
        found.append(privilege.NO_NAMESPACES)
    found += (reason for cell in selection.share for reason in _of_cell(selection, cell))
    return list(dict.fromkeys(found))
