"""The proof of payload inspection: a marker in the workload's own flows is stopped."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

from rich.filesize import decimal

from tollgate.measuring.proofs.injection import Injection, Marks
from tollgate.measuring.proofs.probes import Probe
from tollgate.measuring.proofs.side import BEFORE, DURING, Missed, Passes, Refused, direction
from tollgate.measuring.reruns import NoLoad, Rerun, Reruns
from tollgate.measuring.result import TrialResult
from tollgate.model import conventions
from tollgate.model.definitions import ENDS, Flow, Protocol, Role
from tollgate.model.job import Job
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Depth, Direction, ProofStatus

ATTEMPTS = 3
FIRST_STEP, LAST_STEP = 1 << 12, 1 << 26  # bytes, in the search for the depth at which inspection ends
DIRECTIONS: Mapping[Role, Direction] = {"client": "to server", "server": "to client"}


def place(sender: Role, protocol: Protocol) -> str:
    return f"the workload's own {protocol.upper()} flows, {DIRECTIONS[sender]}"


class BlocksMarker(Passes):
    """The marker does not arrive, and the defence counts the drop, since overload alone loses packets too.

    Side probes add evidence from inside the timed window, if the defence inspects their port.
    """

    stops = True
    counters = ("dropped",)
    caught = "was stopped and counted"
    padding = ""

    def __init__(self, defence: RunningDefence, job: Job, result: TrialResult) -> None:
        super().__init__(defence, job, result)
        self._injection = Injection(
            self.testbed, job, conventions.marker(defence.resolved.position), len(self.padding)
        )
        self._depths: list[Depth] = []
        self._unreached: list[str] = []
        self._enforcing = False  # whether it has acted on any marker
        # The flow whose port is probed if a marker gets through.
        self._flow: Flow | None = next(iter(job.timed.all_flows), None)
        self._missed_at: int | None = None  # the depth of a marker that got through
        self._ignored = ""  # the directions in which the last probe on the workload's port got through

    def first_round(self) -> bool:
        before = self.defence.counters.by_rule() or []
        try:
            self.round(BEFORE)
        except Refused:
            return False
        except Missed as missed:
            # A defence may ignore this port. If it inspects only one direction, that is a gap.
            if len(missed.probes) < len(self.marked):
                self._enforcing = True
                self.gaps.append(str(missed))
            return False
        finally:
            self.probes.close()
        self._enforcing = True
        if self.stops:
            # The defence may stop the marker with a rule of its own. Note that rule, so that its drops are
            # not counted against the workload.
            changed = (count for count in self.defence.counters.by_rule() or [] if count not in before)
            self.defence.marker_sids.update(count.sid for count in changed if count.drops)
        return True

    def after(self) -> None:
        """No side probes follow the load: the workload's own flows take their place."""
        if self.probed:
            with self.checking(f"side probes {DURING}"):
                try:
                    self.judge()
                except Missed as missed:
                    self.probes.close()
                    self._missed_in_window(missed)

    def _missed_in_window(self, missed: Missed) -> None:
        self.failed_open = True
        self.gaps.append(str(missed))

    def in_flows(self, reruns: Reruns) -> None:
        for sender in ENDS:
            if sender in self.testbed.opaque:
                self._unreached.append(f"{DIRECTIONS[sender]}, since the sandbox's sockets cannot be reached")
            elif self._missed_at is None:
                self._prove_direction(reruns, sender)

    def _prove_direction(self, reruns: Reruns, sender: Role) -> None:
        """Marks each protocol in a run of the client of its own, since a stopped marker may end its flow."""
        left: list[Protocol] | None = None
        seconds, failures = reruns.depth_time(sender), 0
        while left != [] and self._missed_at is None:
            try:
                with self._watching(sender) as arrived, reruns.running() as rerun:
                    if left is None:
                        rerun.wait(seconds / 2)
                        left = rerun.protocols()
                    if not left:
                        raise NoLoad("the workload uses neither TCP nor UDP")
                    judged = self._mark(rerun, sender, left[0], seconds, reruns.timed[sender], arrived)
            except NoLoad as cause:
                self.result.restart_defence = True  # it may have blocked the client for good
                seconds, failures = seconds / 4, failures + 1
                if failures == ATTEMPTS or left == []:
                    self._unreached.append(f"{DIRECTIONS[sender]}, since {cause}")
                    return
                continue
            if judged:
                left, seconds, failures = left[1:], seconds / 4, 0
            elif (failures := failures + 1) == ATTEMPTS:
                self._uncounted(sender, left[0])
                return

    def _watching(self, sender: Role) -> AbstractContextManager[Callable[[], bool]]:
        return self._injection.watching(sender)

    def _mark(
        self,
        rerun: Rerun,
        sender: Role,
        protocol: Protocol,
        seconds: float,
        timed: float,
        arrived: Callable[[], bool],
    ) -> bool:
        """Marks the flows. False if the markers were lost: the defence counted none, and none arrived."""
        before = self.recorded()
        marks = self._injection.mark(rerun, sender, protocol, seconds, timed)
        self.result.marked.update(marks.flows)
        counted = self._await_marks(rerun, sender, marks, before, arrived)
        rerun.client.stop(grace=0)
        # What the defence still holds in its queue has to come out first.
        quiet = {"pause": self.testbed.timeout / 400, "timeout": self.testbed.timeout / 8}
        self.testbed.nodes["security"].call(
            "flows.await_quiet", interfaces=self.testbed.interfaces("security"), **quiet
        )
        where = place(sender, protocol)
        if arrived():
            self._flow, self._missed_at = marks.flows[0], max(marks.depths)
            self.gaps.append(
                f"{self.subject} let the marker through in {where}, after {decimal(self._missed_at)}."
            )
        elif counted:
            self._enforcing = True
            shown = max(marks.depths) if counted >= len(marks.flows) else min(marks.depths)
            depth = Depth(
                direction=DIRECTIONS[sender], protocol=protocol, shown=shown, timed=max(shown, marks.timed)
            )
            self._depths.append(depth)
            self.result.depths.append(depth)
            self.require(f"the marker {self.caught} in {where}", True, "", f"after {shown:,} bytes")
        return bool(counted) or self._missed_at is not None

    def _await_marks(
        self, rerun: Rerun, sender: Role, marks: Marks, before: float, arrived: Callable[[], bool]
    ) -> float:
        """Waits for the defence to count every marked flow, or for a timeout.

        Returns the count's increase.
        """
        began, timeout = time.monotonic(), self.testbed.timeout
        pause = timeout / 1000
        while True:
            counted, waited = self.recorded() - before, time.monotonic() - began
            sent = not self.testbed.nodes[sender].call("flows.unsent")
            if counted and ((sent and counted >= len(marks.flows)) or waited > timeout / (32 if sent else 4)):
                return counted
            if waited > timeout / 2 or (waited > timeout / 100 and arrived()):
                return counted
            time.sleep(pause := pause * 1.5)
            self._encourage(rerun, marks, waited)

    def _encourage(self, rerun: Rerun, marks: Marks, waited: float) -> None:
        """Sends UDP markers again, since overload may lose them before the defence sees them."""
        if marks.flows[0].protocol == "udp":
            self._injection.repeat()

    def _uncounted(self, sender: Role, protocol: Protocol) -> None:
        where = place(sender, protocol)
        failure = f"{self.subject} did not count the marker as '{self.counters[0]}' in {where}."
        self.require(f"the marker {self.caught} in {where}", False, failure)

    def shown(self) -> tuple[ProofStatus, str]:
        unreached = "".join(f" It was not sent {cause}." for cause in self._unreached)
        if not self._depths:
            if self.probed:
                return (
                    "probed",
                    f"A marker {self.caught} on a port that the workload does not use.{unreached}",
                )
            return "unproven", f"No marker could be sent past {self.subject}.{unreached}"
        several = len({depth.protocol for depth in self._depths}) > 1
        places = [
            (f"{depth.protocol.upper()} " if several else "")
            + f"{depth.direction} after {decimal(depth.shown)}"
            + (
                f" of about {decimal(depth.timed)}"
                if depth.timed > max(2 * FIRST_STEP, 1.1 * depth.shown)
                else ""
            )
            for depth in self._depths
        ]
        return (
            "proven",
            f"A marker in the workload's own flows {self.caught}: {', '.join(places)}.{unreached}",
        )

    def conclude(self, allow_bypass: bool) -> tuple[ProofStatus, str]:
        if not self.gaps:
            return self.shown()
        if self._flow is None or "server" in self.testbed.opaque:
            return self.bypassed(allow_bypass, self._enforcing)
        with self.probes.via(self._flow):
            start = self._acts_at(0)
            if start and self.job.timed.encrypted and not self.failed_open:
                self.require(
                    f"the marker {self.caught} at the start of a flow on the workload's port", True, ""
                )
                return "proven", (
                    f"A marker {self.caught} at the start of a flow on the workload's port. "
                    "The cipher text after it was not inspected."
                )
            if start is False:
                self.gaps.append(
                    f"On port {self._flow.port} it misses even the start of a flow, {self._ignored}."
                )
            elif start and self._missed_at and self._flow.protocol == "tcp" and not allow_bypass:
                self.gaps.append(self._find_end(self._missed_at))
        return self.bypassed(allow_bypass, self._enforcing or bool(start))

    def _over_udp(self) -> bool:
        return bool(self.probes.redirected and self.probes.redirected.protocol == "udp")

    def marked_probes(self, depth: int) -> list[Probe]:
        probes = super().marked_probes(depth)
        if self._over_udp():
            return [replace(probes[0], udp_port=self.probes.port)]
        return probes

    def clean_probes(self, name: str) -> list[Probe]:
        if self._over_udp():
            return []
        return super().clean_probes(name)

    def _acts_at(self, depth: int) -> bool | None:
        """Whether a probe on the workload's port is caught after so many bytes, or None if refused."""
        try:
            self.round(f"after {decimal(depth)}", depth)
        except Missed as missed:
            self._ignored = direction(missed.probes)
            return False
        except Refused:
            return None
        return True

    def _find_end(self, missed_at: int) -> str:
        inspected, depth = 0, FIRST_STEP
        while inspected < min(missed_at, LAST_STEP) and (acts := self._acts_at(depth)) is not None:
            if not acts:
                return f"Its inspection of a flow ends between {decimal(inspected)} and {decimal(depth)}."
            inspected, depth = depth, depth * 2
        return (
            f"It catches a small probe on that port after {decimal(inspected)}, so the gap lies deeper, "
            "or depends on the packets' size, their content or the load."
        )
