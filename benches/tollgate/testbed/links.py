"""Gives the measured links their addresses, routes and settings."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address

from tollgate.errors import TrialError
from tollgate.model.definitions import ROLES, Role, Topology
from tollgate.testbed.testbed import Testbed
from tollgate_analysis.records import Link

OFFLOADS = (
    "tx-checksumming",
    "tcp-segmentation-offload",
    "generic-segmentation-offload",
    "generic-receive-offload",
)
FLAGS = dict(zip(OFFLOADS, ("tx", "tso", "gso", "gro"), strict=True))
BRIDGE = "tollgate-wire"
FLUSH_ROUTES = "/proc/sys/net/ipv4/route/flush"
# Otherwise TCP would start each trial with the path metrics that it cached under the previous defence.
SAVE_NO_METRICS = "/proc/sys/net/ipv4/tcp_no_metrics_save"
CARRIER_LIMIT = 30
QUEUE, UNLIMITED_QUEUE = 1000, 1_000_000  # packets


def await_carrier(testbed: Testbed) -> None:
    """A real NIC negotiates its link for seconds, also after a new MTU or other offloads."""
    deadline = time.monotonic() + CARRIER_LIMIT
    for role in testbed.hosts:
        for interface in testbed.interfaces(role):
            while testbed.nodes[role].read(f"/sys/class/net/{interface}/carrier").strip() != "1":
                if time.monotonic() > deadline:
                    raise TrialError(f"{interface} of the {role} role has no carrier. Check its cable.")
                time.sleep(0.2)


def netem(link: Link) -> list[str]:
    """tc's arguments for the link's netem qdisc. Empty if the link needs none."""
    if not (link.delay or link.loss or link.rate):
        return []
    # netem's limit also counts the packets that are being delayed, so it has to leave room for those.
    limit = QUEUE + round(2 * link.rate * link.delay / 8 / link.mtu) if link.rate else UNLIMITED_QUEUE
    words = ["netem", "limit", str(limit), "delay", f"{link.delay * 1e6:.0f}us"]
    if link.loss:
        words += ["loss", f"{link.loss * 100:.8f}%"]
    if link.rate:
        words += ["rate", f"{link.rate:.0f}bit"]
    return words


class LinkSetup:
    def __init__(self, testbed: Testbed, topology: Topology, client_addresses: int = 1) -> None:
        self._testbed = testbed
        self._topology = topology
        self._client_addresses = client_addresses
        self._current: tuple[Link, bool] | None = None
        self._offloads: dict[tuple[Role, str], list[str]] = {}  # those that were on at boot

    def apply(self, link: Link, bridged: bool) -> None:
        """With `bridged`, a kernel bridge joins the links, as the control for a layer-2 defence."""
        if (link, bridged) != self._current:
            roles = [role for role in ROLES if role not in self._testbed.opaque]
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda role: self._configure(role, link, bridged), roles))
            self._current = (link, bridged)
            await_carrier(self._testbed)

    def forget(self) -> None:
        """Flushes the route caches, or later trials would keep a tunnel's smaller path MTU."""
        for role in ROLES:
            if role not in self._testbed.opaque:
                self._testbed.nodes[role].call("files.set_if_present", path=FLUSH_ROUTES, text="1")

    def _configure(self, role: Role, link: Link, bridged: bool) -> None:
        node, ends = self._testbed.nodes[role], self._testbed.links[role]
        was, was_bridged = self._current or (Link(), False)
        commands = ["link set lo up"]
        if role == "security" and was_bridged:
            commands.append(f"link delete {BRIDGE}")
        if role == "security" and bridged:
            commands.append(f"link add {BRIDGE} up type bridge mcast_snooping 0")
        for end in ends.values():
            commands += [f"address flush dev {end.interface}", f"neighbour flush dev {end.interface}"]
            commands.append(f"link set {end.interface} mtu {link.mtu} up")
            if role != "security" or not link.wire:
                # The first is the primary address, which sockets get unless they bind to another.
                commands += [
                    f"address add {IPv4Address(end.address) + n}/{self._topology.prefix} dev {end.interface}"
                    for n in range(self._client_addresses if role == "client" else 1)
                ]
            elif bridged:
                commands.append(f"link set {end.interface} master {BRIDGE}")
        if role != "security":
            far = self._topology.subnets["server" if role == "client" else "client"]
            via = "" if link.wire else f"via {self._testbed.links['security'][role].address}"
            commands.append(f"route replace {far} {via} dev {ends['security'].interface}")

        for end in ends.values():
            self._set("ipv6", role, end.interface, "disable_ipv6", 1)
        # The default is for the interfaces that a defence adds, such as a tunnel's.
        for interface in ("default", *(end.interface for end in ends.values())):
            self._set("ipv4", role, interface, "forwarding", int(role == "security" and not link.wire))
        node.call("files.set_if_present", path=SAVE_NO_METRICS, text="1")
        node.shell('echo "$1" | ip -batch -', "\n".join(commands))
        if role != "security" and (netem(link) or netem(was)):
            self._set_netem(role, link, was)
        if link.offloads != was.offloads:
            for end in ends.values():
                self._set_offloads(role, end.interface, link.offloads)

    def _set_netem(self, role: Role, link: Link, was: Link) -> None:
        """Sets netem on the client's and the server's egress.

        The security node's qdiscs stay free for a defence.
        """
        node, (interface,) = self._testbed.nodes[role], self._testbed.interfaces(role)
        if netem(was):
            node.run("tc", "qdisc", "delete", "dev", interface, "root")
        if netem(link):
            node.run("tc", "qdisc", "add", "dev", interface, "root", *netem(link))

    def _set(self, family: str, role: Role, interface: str, name: str, value: int) -> None:
        path = f"/proc/sys/net/{family}/conf/{interface}/{name}"
        self._testbed.nodes[role].call("files.set_if_present", path=path, text=str(value))

    def _set_offloads(self, role: Role, interface: str, on: bool) -> None:
        node = self._testbed.nodes[role]

        def active() -> list[str]:
            features = json.loads(node.run("ethtool", "--json", "--show-features", interface))[0]
            return [name for name in OFFLOADS if features[name]["active"]]

        if not on:
            self._offloads[role, interface] = active()
        if names := self._offloads[role, interface]:
            node.run(
                "ethtool",
                "--features",
                interface,
                *(word for name in names for word in (FLAGS[name], "on" if on else "off")),
            )
