"""Pins the roles of a booted testbed to the CPUs of its placement."""

from tollgate.testbed.testbed import BootRequest, Testbed


def pin(testbed: Testbed, request: BootRequest) -> None:
    """Containers are pinned once they run, since newer versions of runc reset an inherited affinity.

    QEMU needs nothing here: it starts under taskset.
    """
    placement = request.placement
    if request.platform.traits.host_kernel:
        for role, cpus in placement.cpus.items():
            request.namespaces.node.call("affinity.confine", cpus=cpus, service=role)
    for role, cpus in placement.in_guest.items():
        if len(cpus) != placement.guest_size:
            testbed.nodes[role].call("affinity.confine", cpus=cpus)
