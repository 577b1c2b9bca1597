"""Connections between the client's agent and the server's that carry a proof's probes."""

from collections.abc import Mapping
from dataclasses import dataclass

from tollgate.model.definitions import Role
from tollgate.testbed.testbed import Testbed

FIRST_PORT = 4240


@dataclass(frozen=True)
class Probe:
    """Each has a connection of its own, since a defence may block the rest of a flow that matched."""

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
        self._port = port
        self._ends = {"client": testbed.nodes["client"], "server": testbed.nodes["server"]}

    def _on_both(
        self, call: str, args: Mapping[str, Mapping[str, object]], timeout: float = 0
    ) -> dict[str, dict[str, int]]:
        calls = {role: node.submit(call, port=self._port, **args[role]) for role, node in self._ends.items()}
        return {role: self._ends[role].result(future, timeout) for role, future in calls.items()}

    def open(self, probes: list[Probe]) -> None:
        client, server = self._ends.values()
        address, timeout = self._testbed.address("server"), self._testbed.timeout
        self.close()
        server.call("probes.listen", port=self._port, address=address)
        names = [probe.name for probe in probes if not probe.udp_port]
        sources = client.call(
            "probes.connect", port=self._port, address=address, names=names, timeout=timeout
        )
        server.call("probes.accept", port=self._port, sources=sources, timeout=timeout)
        for probe in probes:
            if probe.udp_port:
                source = (self._testbed.address(probe.sender), self._port)
                target = (self._testbed.address(probe.receiver), probe.udp_port)
                for role, here, there in ((probe.sender, source, target), (probe.receiver, target, source)):
                    self._ends[role].call(
                        "probes.pair", port=self._port, name=probe.name, here=here, there=there
                    )

    def fill(self, probe: Probe) -> bool:
        """Sends what goes before the probe, and tells whether all of it arrived."""
        self._ends[probe.sender].submit("probes.fill", port=self._port, name=probe.name, size=probe.depth)
        wanted = {"expected": {probe.name: probe.depth}, "timeout": self._testbed.timeout}
        return bool(
            self._ends[probe.receiver].call("probes.received", port=self._port, **wanted)[probe.name]
            >= probe.depth
        )

    def send(self, probes: list[Probe]) -> None:
        texts = {
            role: {"texts": {probe.name: probe.text for probe in probes if probe.sender == role}}
            for role in self._ends
        }
        self._on_both("probes.send", texts)

    def arrived(self, probes: list[Probe], awaited: list[Probe], timeout: float) -> list[Probe]:
        """Those of `probes` that are there, once `awaited` are or the time is up."""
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
