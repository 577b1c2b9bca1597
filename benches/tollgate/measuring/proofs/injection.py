"""Puts a marker into the flows of a running client, in one direction, and watches for it at the far end."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from typing import Any

from tollgate.measuring.reruns import HEADERS, WAYS, Rerun
from tollgate.model import conventions
from tollgate.model.definitions import Flow, Protocol, Role
from tollgate.model.job import Job
from tollgate.testbed import netfilter
from tollgate.testbed.testbed import Testbed

UDP_FLOWS = 4  # for each server port
HOLD_SYN = ("-p", "tcp", "--syn", "-j", "DROP")
LOOKS = 8  # for a connection of a paused client; together they outlast two retransmissions of a SYN

Address = tuple[str, int]


class NoFlow(Exception):
    """The running client has no flow that can be marked."""


@dataclass(frozen=True)
class Target:
    """The flows to mark, by their server ports."""

    protocol: Protocol
    only: tuple[int, ...] = ()  # empty for all
    skip: tuple[int, ...] = ()
    encrypted: bool = False

    def takes(self, port: int) -> bool:
        return port not in self.skip and (not self.only or port in self.only)


@dataclass(frozen=True)
class Marks:
    """Where the markers went."""

    flows: list[Flow]  # one for each marked flow, with its server port
    depths: list[int]  # bytes that the sender had sent in each of them
    timed: int  # an estimate of the same for the longest timed flow, at its end
    repeat: Callable[[], object]  # sends more markers in the same flows
    reused: bool = False  # all were marked in an earlier round too, so the defence may have blocked them


class Injection:
    def __init__(self, testbed: Testbed, job: Job, marker: str, padding: int) -> None:
        """`padding` is the number of clean bytes that follow the markers in a TCP stream."""
        self._padding = padding
        self._testbed = testbed
        self._job = job
        self._folder = conventions.folder(job.name)
        # With a suffix, since a workload may send the bare marker itself, as `efficacy` does.
        self._text = f"{marker}+flow "
        self._used: set[tuple[Address, Address]] = set()  # the UDP flows that have been marked

    @contextmanager
    def watching(self, sender: Role) -> Iterator[Callable[[], bool]]:
        """Gives a function that tells whether a marker has arrived. None of them reaches the workload."""
        receiver: Role = "server" if sender == "client" else "client"
        # The last chain before the socket, so that a defence in the same role has had its turn.
        place = ("security", "INPUT")
        if receiver in self._testbed.opaque:
            # A sandbox has no netfilter, so watch what the security node sends to it.
            receiver, place = "security", ("mangle", "POSTROUTING")
        node = self._testbed.nodes[receiver]
        with netfilter.rule(
            node, *place, ["-m", "string", "--algo", "bm", "--string", self._text, "-j", "DROP"]
        ):
            yield lambda: netfilter.matched(node, *place) > 0

    def mark(self, rerun: Rerun, sender: Role, target: Target, seconds: float, timed: float) -> Marks:
        """Once the load has run for `seconds`. The sender sent `timed` bytes in the timed window."""
        node, protocol = self._testbed.nodes[sender], target.protocol
        rerun.wait(seconds / 2)
        old = node.call("flows.connections", folder=self._folder) if protocol == "tcp" else []
        rerun.wait(seconds)
        traffic = rerun.traffic()
        sent, packets = (traffic[f"{WAYS[sender]}_{unit}"] for unit in ("bytes", "packets"))
        size = max(0, int(sent / max(1, packets)) - HEADERS[protocol])
        growth = max(1, timed / max(1, sent))
        if protocol == "udp":
            return self._mark_udp(sender, target, size, size * packets, growth)

        content = {
            "text": self._text,
            "tls": target.encrypted,
            "padding": self._padding,
            "timeout": self._timeout(target),
        }
        declared = [flow.port for flow in self._job.timed.all_flows if flow.protocol == "tcp"]
        choice = {
            "folder": self._folder,
            "serving": sender == "server",
            "idle": time.monotonic() - rerun.began,
            "only": target.only,
            "skip": target.skip,
            "awaited": [port for port in declared if target.takes(port)],
        }
        attempt = partial(node.call, "flows.mark_tcp", choice=choice, size=size, **content)
        found = attempt()
        if not found and sender == "server" and not target.only:
            found = self._with_client_paused(rerun, attempt)
        if not found:
            raise NoFlow("no connection of the workload could be caught")
        # Estimate the longest flow of the timed window. A flow that was already open halfway through this run
        # is long-lived, so it is scaled up. A short-lived one is as long here as in the window.
        longest = max(flow["depth"] * (growth if flow["inode"] in old else 1) for flow in found)
        return Marks(
            [Flow(port=flow["port"]) for flow in found],
            [flow["depth"] for flow in found],
            int(longest),
            lambda: node.call("flows.mark_again", **content),
        )

    def _with_client_paused(self, rerun: Rerun, attempt: Callable[..., Any]) -> Any:
        """A server on one CPU may accept, answer and close without a pause in which to catch its socket.

        So the client is paused in its handshakes. They complete when its kernel sends their SYNs again.
        """
        timeout = self._testbed.timeout
        with netfilter.rule(self._testbed.nodes["server"], "raw", "PREROUTING", HOLD_SYN):
            time.sleep(timeout / 40)
            rerun.client.pause(True)
        for _ in range(LOOKS):
            rerun.client.node.call("flows.open_requests", folder=self._folder)
            if found := attempt(timeout=timeout / 20):
                return found
        return []

    def _timeout(self, target: Target) -> float:
        """How long to look for a flow. One of several ports may well be idle."""
        return self._testbed.timeout / (16 if target.only else 4)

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

    def _mark_udp(self, sender: Role, target: Target, size: int, sent: float, growth: float) -> Marks:
        deadline = time.monotonic() + self._timeout(target)
        while not (flows := [flow for flow in self._udp_flows() if target.takes(flow[1][1])]):
            if time.monotonic() > deadline:
                raise NoFlow("no UDP socket of the client could be found")
            time.sleep(0.01)
        fresh = [flow for flow in flows if flow not in self._used]
        taken = Counter[int]()
        chosen = []
        for flow in fresh or flows:
            taken[port := flow[1][1]] += 1
            if taken[port] <= UDP_FLOWS:
                chosen.append(flow)
        self._used.update(chosen)
        directed = chosen if sender == "client" else [flow[::-1] for flow in chosen]
        send = partial(
            self._testbed.nodes[sender].call, "flows.mark_udp", flows=directed, text=self._text, size=size
        )
        send()
        depth = int(sent / len(flows))  # the kernel does not count by UDP flow
        marked = [Flow(protocol="udp", port=server[1]) for _, server in chosen]
        return Marks(marked, [depth] * len(chosen), int(depth * growth), send, reused=not fresh)
