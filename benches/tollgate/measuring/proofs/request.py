"""An HTTP defence's proof: on the workload's own port, a clean request is served and a marked one refused."""

from concurrent.futures import Future
from typing import Any
from urllib.parse import quote

from tollgate.measuring.proofs.base import Prover
from tollgate.measuring.proofs.side import AFTER, BEFORE, DURING
from tollgate.model import conventions
from tollgate_analysis.records import ProofStatus

CLEAN = "/tollgate"  # a server may answer / with 403 by itself
SERVER_ERROR = 500


class BlocksRequest(Prover):
    """Sends the clean request and then the marked one over one connection, as a keep-alive client would."""

    counters = ("dropped",)

    def serving(self) -> None:
        self._round(BEFORE)

    def arm(self) -> None:
        self._before = self._dropped()

    def fire(self) -> None:
        self._answers = self._send()

    def after(self) -> None:
        self._judge(DURING)
        self._round(AFTER)

    def shown(self) -> tuple[ProofStatus, str]:
        return "proven", (
            f"On the workload's own port, {self.job.timed.port}, a marked request was refused and counted, "
            "and a clean one was served: before, during and after the load."
        )

    def _round(self, when: str) -> None:
        self.arm()
        self.fire()
        self._judge(when)

    def _dropped(self) -> float:
        return self.defence.counters.read("dropped")["dropped"]

    def _send(self) -> Future[Any]:
        marked = self.spec.path or f"{CLEAN}?probe={conventions.marker(self.defence.resolved.position)}"
        return self.testbed.nodes["client"].submit(
            "requests.statuses",
            server=(self.testbed.address("server"), self.job.timed.port),
            tls=self.job.timed.encrypted,
            paths=[CLEAN, quote(marked, safe="/?&=%+")],
            timeout=self.testbed.timeout,
        )

    def _judge(self, when: str) -> None:
        name, port = self.defence.name, self.job.timed.port
        clean, marked = self.testbed.nodes["client"].result(self._answers, 2 * self.testbed.timeout)
        self.require(
            f"a clean request is served {when}",
            clean is not None and clean != self.spec.status and clean < SERVER_ERROR,
            f"under {name}, a clean request to port {port} got {clean or 'no HTTP answer'} {when}.",
            str(clean),
        )
        self.require(
            f"a marked request is refused {when}",
            marked in (None, self.spec.status),
            f"{name} let the marked request to port {port} through {when}: its status was {marked}.",
            str(marked or "no answer"),
        )
        self.require(
            f"the marked request is counted {when}",
            self.eventually(lambda: self._dropped() > self._before),
            f"{name} did not count the marked request as 'dropped' {when}.",
        )
