"""Puts a marker into the flows of a running client, in one direction, and watches for it at the far end."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import ip_address

from tollgate.measuring.reruns import HEADERS, WAYS, NoLoad, Rerun
from tollgate.model import conventions
from tollgate.model.definitions import Flow, Protocol, Role
from tollgate.model.job import Job
from tollgate.testbed import netfilter
from tollgate.testbed.testbed import Testbed

UDP_FLOWS = 4  # for each server port

Address = tuple[str, int]


@dataclass(frozen=True)
class Marks:
    """Where the markers went."""

    flows: list[Flow]  # one for each marked flow, with its server port
    depths: list[int]  # bytes that the sender had sent in each of them
    timed: int  # an estimate of the same for the longest timed flow, at its end


class Injection:
    def __init__(self, testbed: Testbed, job: Job, marker: str, padding: int) -> None:
        """`padding` is the number of clean bytes that follow the markers in a TCP stream."""
        self._padding = padding
        self._testbed = testbed
        self._job = job
        self._folder = conventions.folder(job.name)
        # With a suffix, since a workload may send the bare marker itself, as `efficacy` does.
        self._text = f"{marker}+flow "
        self._used: set[tuple[Address, Address]] = set()  # UDP flows that the defence may have blocked by now
        self.repeat: Callable[[], object] = lambda: None  # sends more markers in the flows marked last

    @contextmanager
    def watching(self, sender: Role) -> Iterator[Callable[[], bool]]:
        """Gives a function that tells whether a marker has arrived. None of them reaches the workload."""
        receiver: Role = "server" if sender == "client" else "client"
        place = ("raw", "PREROUTING")
        if receiver in self._testbed.opaque:
            # A sandbox has no netfilter, so watch what the security node sends to it.
            receiver, place = "security", ("mangle", "POSTROUTING")
        node = self._testbed.nodes[receiver]
        with netfilter.rule(
            node, *place, ["-m", "string", "--algo", "bm", "--string", self._text, "-j", "DROP"]
        ):
            yield lambda: netfilter.matched(node, *place) > 0

    def mark(self, rerun: Rerun, sender: Role, protocol: Protocol, seconds: float, timed: float) -> Marks:
        """Marks flows once the load has run for `seconds`.

        `timed` is the sender's bytes in the timed window.
        """
        node = self._testbed.nodes[sender]
        rerun.wait(seconds / 2)
        old = node.call("flows.connections", folder=self._folder) if protocol == "tcp" else []
        rerun.wait(seconds)
        traffic = rerun.traffic()
        sent, packets = (traffic[f"{WAYS[sender]}_{unit}"] for unit in ("bytes", "packets"))
        size = max(0, int(sent / max(1, packets)) - HEADERS[protocol])
        growth = max(1, timed / max(1, sent))
        if protocol == "udp":
            return self._mark_udp(sender, size, size * packets, growth)

        content = {
            "text": self._text,
            "tls": self._job.timed.encrypted,
            "padding": self._padding,
            "timeout": self._testbed.timeout / 4,
        }
        idle = time.monotonic() - rerun.began
        found = node.call(
            "flows.mark_tcp", folder=self._folder, serving=sender == "server", size=size, idle=idle, **content
        )
        if not found:
            raise NoLoad("no connection of the workload could be caught")
        self.repeat = lambda: node.call("flows.mark_again", **content)
        # Estimate the longest flow of the timed window. A flow that was already open halfway through this run
        # is long-lived, so it is scaled up. A short-lived one is as long here as in the window.
        longest = max(flow["depth"] * (growth if flow["inode"] in old else 1) for flow in found)
        return Marks(
            [Flow(port=flow["port"]) for flow in found], [flow["depth"] for flow in found], int(longest)
        )

    def _udp_flows(self) -> list[tuple[Address, Address]]:
        """Each as the client's address and the server's."""
        client, server = self._testbed.nodes["client"], self._testbed.nodes["server"]
        ports = [flow.port for flow in self._job.timed.flows if flow.protocol == "udp"]
        if not ports and "server" not in self._testbed.opaque:
            ports = [local[1] for local, _ in server.call("flows.udp_ends", folder=self._folder)]
        flows = []
        for (address, port), peer in client.call("flows.udp_ends", folder=self._folder):
            source = (
                self._testbed.address("client") if ip_address(address).is_unspecified else address,
                port,
            )
            targets = [tuple(peer)] if peer else [(self._testbed.address("server"), each) for each in ports]
            flows += [(source, target) for target in targets]
        return flows

    def _mark_udp(self, sender: Role, size: int, sent: float, growth: float) -> Marks:
        deadline = time.monotonic() + self._testbed.timeout / 4
        while not (flows := [flow for flow in self._udp_flows() if flow not in self._used]):
            if time.monotonic() > deadline:
                raise NoLoad("the client has no UDP flow that is not marked already")
            time.sleep(0.01)
        taken = Counter[int]()
        chosen = []
        for flow in flows:
            taken[port := flow[1][1]] += 1
            if taken[port] <= UDP_FLOWS:
                chosen.append(flow)
        self._used.update(chosen)
        directed = chosen if sender == "client" else [flow[::-1] for flow in chosen]
        node = self._testbed.nodes[sender]
        self.repeat = lambda: node.call("flows.mark_udp", flows=directed, text=self._text, size=size)
        self.repeat()
        depth = int(sent / len(flows))  # the kernel does not count by UDP flow
        marked = [Flow(protocol="udp", port=target[1]) for _, target in chosen]
        return Marks(marked, [depth] * len(chosen), int(depth * growth))
