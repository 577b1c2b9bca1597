"""Runs the workload's client again after the timed window, so that a proof can mark its live flows."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from tollgate.measuring.load import Load
from tollgate.model import conventions
from tollgate.model.definitions import Protocol, Ready, Role
from tollgate.model.job import Job
from tollgate.testbed.counters import rise
from tollgate.testbed.servers import Servers
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed

STARTED = 0.02  # the load has started once the client has moved this many seconds' worth of the timed traffic
SHORTEST = 0.05  # seconds of load, after which a control connection is seen to be idle
MINOR = 0.02  # a protocol with a smaller share of the packets only controls the test
HEADERS = {"tcp": 66, "udp": 42}  # bytes in a frame; TCP's with timestamps
PROTOCOLS: tuple[Protocol, ...] = ("tcp", "udp")
WAYS: Mapping[Role, str] = {"client": "tx", "server": "rx"}  # by sender, the client's counters


class NoLoad(Exception):
    """The client has ended, or moves nothing."""


@dataclass(frozen=True)
class Rerun:
    """One run of the client, whose load has started."""

    testbed: Testbed
    client: Service
    before: Mapping[str, float]
    began: float  # when the load started

    def traffic(self) -> dict[str, float]:
        """The rise of the client's counters since it was started."""
        return rise(self.before, self.testbed.traffic("client"))

    def protocols(self) -> list[Protocol]:
        counts = self.traffic()
        total = sum(counts[protocol] for protocol in PROTOCOLS)
        return [protocol for protocol in PROTOCOLS if counts[protocol] > MINOR * total]

    def wait(self, seconds: float) -> None:
        """Sleeps until the load has run for `seconds`."""
        time.sleep(max(0, self.began + seconds - time.monotonic()))
        if self.client.ended.done():
            raise NoLoad("the client had ended")


class Reruns:
    def __init__(
        self,
        testbed: Testbed,
        servers: Servers,
        job: Job,
        load: Load,
        timed: Mapping[Role, float],
        seconds: float,
    ) -> None:
        """`timed` holds the bytes that each end sent in the timed window, which lasted `seconds`."""
        self._testbed = testbed
        self._servers = servers
        self._job = job
        self._load = load
        self.timed = timed
        self._seconds = seconds
        self.forwarded = 0.0  # a lower bound of the payload that the reruns sent through the node

    def depth_time(self, sender: Role) -> float:
        """Seconds of load before this direction is marked: its share, by bytes, of the proof's time."""
        budget = self._load.elapsed * conventions.PROOF_SHARE / (1 - conventions.PROOF_SHARE)
        return max(
            SHORTEST, min(self._seconds, budget * self.timed[sender] / max(1, sum(self.timed.values())))
        )

    @contextmanager
    def running(self) -> Iterator[Rerun]:
        """Runs the client.

        Afterwards it is killed, and a server that does not recover from that is stopped.
        """
        testbed, job = self._testbed, self._job
        with self._servers.serving(job, self._load.wrap) as server:
            self._load.settle()
            forwarded = self._forwarded()
            before, started = testbed.traffic("client"), time.monotonic()
            command = self._load.command(job.rerun, conventions.RERUN_SECONDS + self._seconds)
            client = Service(testbed.nodes["client"], job.name, command, Ready())
            self._servers.interrupted.add(job.name)
            began = None
            try:
                began = self._await_load(client, before)
                yield Rerun(testbed, client, before, began)
            finally:
                client.stop(grace=0)
                for role, node in testbed.nodes.items():
                    if role in WAYS and role not in testbed.opaque:
                        node.call("flows.release")
                self.forwarded += 0.9 * max(0, self._forwarded() - forwarded)  # a tunnel has more headers
                if server and not (began and self._recovered(server, time.monotonic() - started)):
                    self._servers.stop(job.name)

    def _forwarded(self) -> float:
        counts = self._testbed.traffic("security")
        return counts["tx_bytes"] - HEADERS["tcp"] * counts["tx_packets"]

    def _await_load(self, client: Service, before: Mapping[str, float]) -> float:
        wanted = sum(self.timed.values()) * STARTED / self._seconds
        deadline = time.monotonic() + self._testbed.timeout
        while True:
            moved = rise(before, self._testbed.traffic("client"))
            if moved["tx_bytes"] + moved["rx_bytes"] >= wanted:
                return time.monotonic()
            if client.ended.done() or time.monotonic() > deadline:
                raise NoLoad("the client did not start its load again")
            time.sleep(0.01)

    def _recovered(self, server: Service, age: float) -> bool:
        if "server" in self._testbed.opaque:
            # A sandbox's sockets cannot be inspected. Assume that a server with loaded data, such as a
            # database, copes with a lost client, and restart any other.
            return bool(self._job.timed.load)
        wanted = {"folder": conventions.folder(self._job.name), "timeout": self._testbed.timeout / 8}
        return bool(server.node.call("flows.recover", age=age, **wanted)) and not server.ended.done()
