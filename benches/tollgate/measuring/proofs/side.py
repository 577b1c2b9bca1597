"""Side probes: a marked and a clean one each way, on a port that the workload does not use."""

import time

from tollgate.errors import NodeError, TrialError
from tollgate.measuring.proofs.base import Prover
from tollgate.measuring.proofs.probes import FIRST_PORT, Probe, Probes
from tollgate.measuring.result import TrialResult
from tollgate.model import conventions
from tollgate.model.definitions import ENDS
from tollgate.model.job import Job
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import ProofStatus

BEFORE, DURING, AFTER = "before the load", "during the load", "after the load"
CLEAN = "probe TOLLGATE-IS-CLEAN\n"


class Refused(TrialError):
    """A clean probe did not arrive."""


class Missed(TrialError):
    """The defence did not act on these marked probes."""

    def __init__(self, message: str, probes: list[Probe]) -> None:
        super().__init__(message)
        self.probes = probes


def direction(probes: list[Probe]) -> str:
    return "in both directions" if len(probes) > 1 else f"from {probes[0].sender} to {probes[0].receiver}"


class Passes(Prover):
    """Requires both probes to arrive. If a defence refuses their port, the trial goes on without them."""

    stops = False  # whether the marked probe has to be stopped

    def __init__(self, defence: RunningDefence, job: Job, result: TrialResult) -> None:
        super().__init__(defence, job, result)
        self.probes = Probes(self.testbed, FIRST_PORT + defence.resolved.position)
        self.subject = "plain routing" if defence.name == "none" else defence.name

    def before(self) -> None:
        with self.checking(f"side probes {BEFORE}"):
            self.probed = self.first_round()

    def first_round(self) -> bool:
        try:
            self.round(BEFORE)
        except Refused:
            self.probes.close()
            return False
        return True

    def arm(self) -> None:
        if self.probed:
            with self.checking("side probes connect after the warm-up"):
                self.open(DURING)

    def fire(self) -> None:
        if self.probed:
            self.send()

    def after(self) -> None:
        if self.probed:
            with self.checking(f"side probes {DURING}"):
                self.judge()
            with self.checking(f"side probes {AFTER}"):
                self.round(AFTER)

    def close(self) -> None:
        self.probes.close()

    def shown(self) -> tuple[ProofStatus, str]:
        if self.defence.name == "none":
            return "proven", "The workload's bytes crossed the security node."
        return self.beside_the_path("The hook claims no protection")

    def marked_probes(self, depth: int) -> list[Probe]:
        text = f"probe {conventions.marker(self.defence.resolved.position)}\n"
        return [Probe(f"marked-{sender}", sender, text, depth) for sender in ENDS]

    def clean_probes(self, name: str) -> list[Probe]:
        return [Probe(f"{name}-{sender}", sender, CLEAN) for sender in ENDS]

    def round(self, when: str, depth: int = 0) -> None:
        self.open(when, depth)
        self.send()
        self.judge()

    def open(self, when: str, depth: int = 0) -> None:
        self.when = when
        # A firewall may drop this port silently. The path is idle before the load, so a short wait is enough.
        self._timeout = self.testbed.timeout / (4 if when == BEFORE else 1)
        self.marked = self.marked_probes(depth)
        self._clean, self._last = self.clean_probes("clean"), self.clean_probes("last")
        try:
            self.probes.open(self.marked + self._clean + self._last, self._timeout)
        except NodeError:
            raise
        except TrialError as error:
            raise Refused(f"{self.subject} refused the clean probe's connection {when}: {error}.") from None
        if not all(self.probes.fill(probe) for probe in self.marked if depth):
            raise Refused(f"{self.subject} stalled the clean probe {when}.")
        self._recorded_before = self.recorded()

    def send(self) -> None:
        self.probes.send(self.marked + self._clean)

    def recorded(self) -> float:
        """The defence's count of what it has dropped, or alerted on."""
        return sum(self.defence.counters.read(*self.counters).values()) if self.counters else 0

    def _await(self, what: str, probes: list[Probe]) -> None:
        arrived = self.probes.arrived(probes, probes, self._timeout)
        if lost := [probe for probe in probes if probe not in arrived]:
            raise Refused(f"{self.subject} stopped the {what} probe {self.when}, {direction(lost)}.")

    def _await_count(self) -> float:
        """How many of the marked probes the defence has counted."""
        deadline = time.monotonic() + self.count_timeout()
        while (counted := self.recorded() - self._recorded_before) < len(self.marked):
            if time.monotonic() > deadline or (self.stops and self.probes.arrived(self.marked, [], 0)):
                break
            time.sleep(0.01)
            self.remind()
        return counted

    def judge(self) -> None:
        self._await("clean", self._clean)
        if not self.stops:
            self._await("marked", self.marked)
        counted = self._await_count() if self.counters else len(self.marked)
        if self.stops:
            # A defence may count a drop and still forward the packet. Once these later clean probes have
            # arrived, a forwarded marker would have arrived too.
            self.probes.send(self._last)
            self._await("following clean", self._last)
            if through := self.probes.arrived(self.marked, [], 0):
                raise Missed(
                    f"{self.subject} let the marked probe through {self.when}, {direction(through)}.", through
                )
        self.probes.close()
        if counted < len(self.marked):
            message = f"{self.subject} did not count the marked probe as '{self.counters[0]}' {self.when}."
            raise TrialError(message) if self.stops else Missed(message, self.marked[int(counted) :])

    def count_timeout(self) -> float:
        return self.testbed.timeout

    def remind(self) -> None:
        """Lets a subclass resend marked probes that are not counted yet. TCP retransmits them by itself."""
