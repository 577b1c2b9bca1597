"""A marked and a clean probe go each way: before, during and after the load, and late in a flow."""

import time

from tollgate.errors import NodeError, TrialError
from tollgate.measuring.proofs.base import Prover
from tollgate.measuring.proofs.probes import FIRST_PORT, Probe, Probes
from tollgate.model import conventions
from tollgate.model.definitions import Role
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Check

SENDERS: tuple[Role, ...] = ("client", "server")
DURING = "during the load"
LATE = (1 << 20) + (1 << 16)


def _way(probes: list[Probe]) -> str:
    return "in both directions" if len(probes) > 1 else f"from {probes[0].sender} to {probes[0].receiver}"


class Passes(Prover):
    """Both probes arrive."""

    stops = False
    late = True

    def __init__(self, running: RunningDefence, checks: list[Check]) -> None:
        super().__init__(running, checks)
        self._probes = Probes(self.testbed, FIRST_PORT + running.resolved.position)
        self._subject = "plain routing" if running.name == "none" else running.name

    def before(self) -> None:
        self._round("before the load")

    def arm(self) -> None:
        self._open(DURING)

    def fire(self) -> None:
        self._probes.send(self._marked + self._clean)

    def after(self) -> None:
        self._judge()
        self._round("after the load")
        if self.late:
            self._round("past 1 MiB in its flow", LATE)

    def close(self) -> None:
        self._probes.close()

    def _round(self, when: str, depth: int = 0) -> None:
        self._open(when, depth)
        self.fire()
        self._judge()

    def _marked_probe(self, sender: Role, depth: int) -> Probe:
        marker = conventions.marker(self.defence.resolved.position)
        return Probe(f"marked-{sender}", sender, f"probe {marker}\n", depth)

    def _open(self, when: str, depth: int = 0) -> None:
        self._when = when
        self._marked = [self._marked_probe(role, depth) for role in SENDERS]
        self._clean = [Probe(f"clean-{role}", role, "probe TOLLGATE-IS-CLEAN\n") for role in SENDERS]
        self._last = [Probe(f"last-{role}", role, "probe TOLLGATE-IS-CLEAN\n") for role in SENDERS]
        try:
            self._probes.open(self._marked + self._clean + self._last)
            failure = (
                None
                if all(self._probes.fill(probe) for probe in self._marked if depth)
                else "its data stalled"
            )
        except NodeError:
            raise
        except TrialError as error:
            failure = f"no connection: {error}"
        if failure:
            self.require(
                f"clean probe {when}", False, f"{self._subject} stopped the clean probe {when} ({failure})."
            )
        self._recorded_before = self._recorded()

    def _recorded(self) -> float:
        return sum(self.defence.counters(*self.counters).values()) if self.counters else 0

    def _await(self, what: str, probes: list[Probe]) -> None:
        arrived = self._probes.arrived(probes, probes, self.testbed.timeout)
        lost = [probe for probe in probes if probe not in arrived]
        failure = f"{self._subject} stopped the {what} probe {self._when}, {_way(lost or probes)}."
        self.require(f"{what} probe passes {self._when}", not lost, failure)

    def _judge(self) -> None:
        self._await("clean", self._clean)
        if not self.stops:
            self._await("marked", self._marked)
        deadline = time.monotonic() + self._recording_limit()
        while self.counters and (recorded := self._recorded() - self._recorded_before) < len(self._marked):
            if time.monotonic() > deadline or (self.stops and self._probes.arrived(self._marked, [], 0)):
                break
            time.sleep(0.01)
            self._remind()
        if self.stops:
            # A defence may record a drop and forward the packet all the same. These follow it down the path.
            self._probes.send(self._last)
            self._await("following clean", self._last)
            through = self._probes.arrived(self._marked, [], 0)
            failure = (
                f"{self._subject} let the marked probe through {self._when}, {_way(through or self._marked)}."
            )
            self.require(f"marked probe is stopped {self._when}", not through, failure)
        if self.counters:
            self._require_recorded(recorded)
        self._probes.close()

    def _recording_limit(self) -> float:
        return self.testbed.timeout

    def _remind(self) -> None:
        """While the marked probes are not recorded. TCP sends them again by itself."""

    def _require_recorded(self, recorded: float) -> None:
        self.require(
            f"marked probe is recorded {self._when}",
            recorded >= len(self._marked),
            f"{self._subject} did not count the marked probe as '{self.counters[0]}' {self._when}.",
            f"{recorded:g}",
        )


class BlocksMarker(Passes):
    """The marked probe does not arrive, and the defence counts the drop: overload alone loses packets too."""

    stops = True
    counters = ("dropped",)
