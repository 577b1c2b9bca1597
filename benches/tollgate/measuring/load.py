"""Runs a workload's client: the warm-up, and the timed window."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any

from tollgate.measuring import outcome
from tollgate.model import conventions
from tollgate.model.conventions import COUNT
from tollgate.model.definitions import Workload
from tollgate.model.job import Job
from tollgate.testbed.node import CALL_TIMEOUT, Output
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed
from tollgate_analysis.records import Metric

FIRST_COUNT = 200
STALLED = 20  # packets a second; below this the load has stalled, and only retransmissions flow


class Load:
    """Runs the client. If its tool takes a count and no duration, the count comes from the warm-up's rate."""

    def __init__(
        self,
        testbed: Testbed,
        job: Job,
        wrap: Sequence[str],
        watched: Sequence[Service],
        watch: Callable[[], None],
    ) -> None:
        """The load ends when one of the `watched` services does, or when `watch` raises."""
        self._testbed = testbed
        self._job = job
        self._node = testbed.nodes["server" if job.timed.local else "client"]
        self.wrap = wrap
        self._watch = watch
        self._watched = watched
        self._pace = 0.0
        self.counted = any(COUNT in word for word in job.timed.client)
        self.output: Output | None = None  # of the latest run
        self.count = 1  # the number of requests that the latest run was asked for
        self.elapsed = 0.0  # seconds, over all its runs

    def warm_up(self, seconds: float) -> float:
        """Runs the warm-up, and returns the bytes that it moved."""
        self.settle()
        moved, end = 0.0, time.monotonic() + seconds
        while True:
            metrics, _ = self._run(self._job.warmup, end - time.monotonic(), None)
            moved += sum(metric.value or 0 for metric in metrics if metric.metric == "bytes")
            if not self.counted or end - time.monotonic() < 0.2:
                self.settle()
                return moved

    def settle(self) -> None:
        """Waits until the server is idle.

        iperf3 and nuttcp reopen their listening socket after each test, which resets a client that connects
        too soon.
        """
        if port := self._job.timed.port:
            self._testbed.nodes["server"].call("processes.await_idle", port=port, timeout=1)

    def timed(self, seconds: float, midway: Callable[[], None]) -> tuple[list[Metric], bool]:
        """The metrics, and whether `midway` was done while the client ran."""
        return self._run(self._job.timed, seconds, midway)

    def _count(self, seconds: float) -> int:
        return math.ceil(self._pace * seconds) or FIRST_COUNT

    def command(self, workload: Workload, seconds: float) -> list[str]:
        words = (word.replace(COUNT, str(self._count(seconds))) for word in workload.client)
        return [*(self.wrap if workload.local else ()), *words]

    def _await(self, ends: Sequence[futures.Future[Any]], limit: float, timed: bool) -> None:
        """Waits for the client.

        Calling `watch` costs the defence CPU time, so in the timed window that is done only if the load
        stalls.
        """
        pause = 2 if timed else 1
        deadline, last = time.monotonic() + limit, -math.inf
        while not futures.wait(ends, pause, futures.FIRST_COMPLETED).done and time.monotonic() < deadline:
            if not self._job.timed.local:
                traffic = self._testbed.traffic("client")
                packets = traffic["rx_packets"] + traffic["tx_packets"]
                if not timed or packets - last < STALLED * pause:
                    self._watch()
                last = packets

    def _run(
        self, workload: Workload, seconds: float, midway: Callable[[], None] | None
    ) -> tuple[list[Metric], bool]:
        count, command = self._count(seconds), self.command(workload, seconds)
        limit = workload.timeout or 3 * seconds + 2 * self._testbed.timeout
        client = self._node.submit(
            "processes.run", command=command, timeout=limit, cwd=conventions.folder(self._job.name)
        )
        # Stop waiting if the defence or the server ends, since the client would then hang.
        ends = [client, *(watched.ended for watched in self._watched)]
        in_time = False
        try:
            if midway and not futures.wait(ends, 0.4 * seconds, futures.FIRST_COMPLETED).done:
                midway()
                in_time = not client.done()
            self._await(ends, limit + CALL_TIMEOUT, timed=midway is not None)
        finally:
            if not client.done():
                self._node.submit("processes.interrupt")
        self.output = Output(**self._node.result(client))
        self.count = count
        self.elapsed += self.output.seconds
        metrics = outcome.read(workload, self.output, count)
        values = {metric.metric: metric.value for metric in metrics}
        self._pace = values.get("rate") or count / self.output.seconds
        return metrics, in_time
