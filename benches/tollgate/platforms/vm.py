"""Three QEMU guests, joined by a bridge for each link."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from tollgate.entries.definitions import ROLES
from tollgate.platforms import qemu, signs
from tollgate.rig.node import Node
from tollgate.rig.testbed import Order, Spare, Testbed


def boot(order: Order) -> Testbed:
    links = order.topology.links
    order.room.node.shell(
        "sysctl -qew net.ipv6.conf.default.disable_ipv6=1 net.bridge.bridge-nf-call-iptables=0\n"
        "for link in client server; do ip link add $link up type bridge mcast_snooping 0; done"
    )
    guests = {role: qemu.Guest(order, role, order.allotments[role]) for role in ROLES}
    guests["server"].add_data_disk()
    for role, guest in guests.items():
        for peer, end in links[role].items():
            guest.add_nic(peer if role == "security" else role, end.mac)
        guest.start()

    nodes = {role: guest.answer() for role, guest in guests.items()}
    for role, node in nodes.items():
        node.hello(qemu.BOOT_LIMIT)
        found = node.call("files.interfaces")
        for end in links[role].values():
            node.run("ip", "link", "set", found[end.mac], "down", "name", end.interface)
    qemu.mount_data_disk(nodes["server"])

    numbers = itertools.count()

    @contextmanager
    def spare() -> Iterator[Spare]:
        guest = qemu.Guest(order, "server", order.allotments["server"], f"spare{next(numbers)}")

        def start() -> Node:
            guest.start()
            return guest.answer()

        try:
            yield Spare(order.room.node, start)
        finally:
            guest.stop()

    shown = [*signs.of_guest(order, nodes["server"]), *signs.declared(order, nodes["server"])]
    return Testbed(nodes, links, "machine", order.accelerator, signs=shown, spare=spare)
