"""Connections between the client's agent and the server's that carry a proof's probes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from tollgate.model.definitions import Flow, Role
from tollgate.testbed import netfilter
from tollgate.testbed.testbed import Testbed

FIRST_PORT = 4240


@dataclass(frozen=True)
class Probe:
    """One probe, on a connection of its own, since a defence may block the rest of a flow that matched."""

    name: str
    sender: Role
    text: str
    depth: int = 0  # clean bytes that go first
    udp_port: int | None = None  # makes it a datagram to this port

    @property
    def receiver(self) -> Role:
        return "server" if self.sender == "client" else "client"

    @property
    def size(self) -> int:
        return self.depth + len(self.text)


class Probes:
    def __init__(self, testbed: Testbed, port: int) -> None:
        self._testbed = testbed
        self.port = port  # on which the server's agent listens
        self.redirected: Flow | None = None  # see `via`
        self._ends = {"client": testbed.nodes["client"], "server": testbed.nodes["server"]}

    def _on_both(
        self, call: str, args: Mapping[str, Mapping[str, object]], timeout: float = 0
    ) -> dict[str, dict[str, int]]:
        calls = {role: node.submit(call, port=self.port, **args[role]) for role, node in self._ends.items()}
        return {role: self._ends[role].result(future, timeout) for role, future in calls.items()}

    @contextmanager
    def via(self, flow: Flow) -> Iterator[None]:
        """During the block, probes go to the workload's port.

        The server's role redirects them to its agent.
        """
        rule = [
            "-p",
            flow.protocol,
            "--dport",
            str(flow.port),
            "-j",
            "REDIRECT",
            "--to-ports",
            str(self.port),
        ]
        with netfilter.rule(self._ends["server"], "nat", "PREROUTING", rule):
            self.redirected = flow
            try:
                yield
            finally:
                self.redirected = None
                self.close()

    def _on_the_wire(self, port: int) -> int:
        return self.redirected.port if self.redirected else port

    def open(self, probes: list[Probe], timeout: float) -> None:
        client, server = self._ends.values()
        address = self._testbed.address("server")
        self.close()
        if names := [probe.name for probe in probes if not probe.udp_port]:
            server.call("probes.listen", port=self.port, address=address)
            target = (address, self._on_the_wire(self.port))
            client.call("probes.connect", port=self.port, target=target, names=names, timeout=timeout)
            server.call("probes.accept", port=self.port, count=len(names), timeout=timeout)
        for probe in probes:
            if probe.udp_port:
                address, group = (
                    self._testbed.address(probe.receiver),
                    {"port": self.port, "name": probe.name},
                )
                self._ends[probe.receiver].call("probes.expect", **group, address=(address, probe.udp_port))
                self._ends[probe.sender].call(
                    "probes.aim", **group, target=(address, self._on_the_wire(probe.udp_port))
                )

    def fill(self, probe: Probe) -> bool:
        """Sends the clean bytes that go before the probe, and tells whether all of them arrived."""
        self._ends[probe.sender].submit("probes.fill", port=self.port, name=probe.name, size=probe.depth)
        wanted = {"expected": {probe.name: probe.depth}, "timeout": self._testbed.timeout}
        counts = self._ends[probe.receiver].call("probes.received", port=self.port, **wanted)
        return bool(counts[probe.name] >= probe.depth)

    def send(self, probes: list[Probe]) -> None:
        texts = {
            role: {"texts": {probe.name: probe.text for probe in probes if probe.sender == role}}
            for role in self._ends
        }
        self._on_both("probes.send", texts)

    def arrived(self, probes: list[Probe], awaited: list[Probe], timeout: float) -> list[Probe]:
        """Those of `probes` that have arrived, once all of `awaited` have or the time is up."""
        args = {
            role: {
                "expected": {probe.name: probe.size for probe in awaited if probe.receiver == role},
                "timeout": timeout,
            }
            for role in self._ends
        }
        counts = self._on_both("probes.received", args, timeout)
        return [probe for probe in probes if counts[probe.receiver][probe.name] >= probe.size]

    def close(self) -> None:
        self._on_both("probes.close", {role: {} for role in self._ends})
