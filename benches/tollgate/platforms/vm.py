"""Three QEMU guests, joined by a bridge for each link."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from tollgate.model.definitions import ROLES
from tollgate.platforms import checks, qemu
from tollgate.testbed.node import Node
from tollgate.testbed.testbed import BootRequest, Spare, Testbed


def boot(request: BootRequest) -> Testbed:
    links = request.topology.links
    request.namespaces.node.shell(
        "sysctl -qew net.ipv6.conf.default.disable_ipv6=1 net.bridge.bridge-nf-call-iptables=0\n"
        "for link in client server; do ip link add $link up type bridge mcast_snooping 0; done"
    )
    guests = {role: qemu.Guest(request, role, request.allotments[role]) for role in ROLES}
    guests["client"].add_data_disk()
    guests["server"].add_data_disk()
    for role, guest in guests.items():
        for peer, end in links[role].items():
            guest.add_nic(peer if role == "security" else role, end.mac)
        guest.start()

    nodes = {role: guest.answer() for role, guest in guests.items()}
    for role, node in nodes.items():
        node.hello(qemu.boot_limit(request.accelerator))
        found = node.call("files.interfaces")
        for end in links[role].values():
            node.run("ip", "link", "set", found[end.mac], "down", "name", end.interface)
    qemu.mount_data_disk(nodes["client"])
    qemu.mount_data_disk(nodes["server"])

    numbers = itertools.count()

    @contextmanager
    def spare() -> Iterator[Spare]:
        guest = qemu.Guest(request, "server", request.allotments["server"], f"spare{next(numbers)}")

        def start() -> Node:
            guest.start()
            return guest.answer()

        try:
            yield Spare(request.namespaces.node, start)
        finally:
            guest.stop()

    shown = [*checks.of_guest(request, nodes["server"]), *checks.declared(request, nodes["server"])]
    return Testbed(nodes, links, "machine", request.accelerator, checks=shown, spare=spare)
