"""Marks the workload's own flows in each direction, and finds out what the defence did with the markers."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from tollgate.measuring.proofs.injection import Injection, Marks, NoFlow, Target
from tollgate.measuring.reruns import NoLoad, Rerun, Reruns
from tollgate.model import conventions
from tollgate.model.definitions import ENDS, Flow, Protocol, Role
from tollgate.model.job import Job
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Depth, Direction

ATTEMPTS = 3
DIRECTIONS: Mapping[Role, Direction] = {"client": "to server", "server": "to client"}


@dataclass(frozen=True)
class Miss:
    """Markers on which the defence did not act."""

    sender: Role
    target: Target
    marks: Marks
    arrived: bool  # otherwise they were neither seen at the far end nor counted

    @property
    def place(self) -> str:
        return f"the workload's own {self.target.protocol.upper()} flows, {DIRECTIONS[self.sender]}"


@dataclass
class Evidence:
    depths: dict[tuple[Direction, Protocol], Depth] = field(
        default_factory=dict
    )  # the deepest that was caught
    caught: set[Flow] = field(default_factory=set)
    marked: set[Flow] = field(default_factory=set)
    misses: list[Miss] = field(default_factory=list)
    unreached: dict[Role, str] = field(default_factory=dict)  # by sender, why nothing was shown
    stalled: bool = False  # the client failed to run again, so the defence may have blocked it for good


class Rounds:
    """Gives each direction and kind of flow its own run of the client, since a marker may end its flow."""

    padding = 0  # clean bytes that follow the markers in a TCP stream

    def __init__(self, defence: RunningDefence, job: Job, count: Callable[[], float]) -> None:
        """`count` reads the defence's count of the markers that it has caught."""
        self.testbed = defence.testbed
        self.defence = defence
        self.workload = job.timed
        self.count = count
        self.injection = Injection(
            self.testbed, job, conventions.marker(defence.resolved.position), self.padding
        )
        self._found = Evidence()

    def run(self, reruns: Reruns) -> Evidence:
        for sender in ENDS:
            if sender in self.testbed.opaque:
                self._found.unreached[sender] = "the sandbox's sockets cannot be reached"
            elif not self._settled():
                self._direction(reruns, sender)
        return self._found

    def _settled(self) -> bool:
        """Whether a marker was missed in clear text, after which no round can change the verdict."""
        return any(not miss.target.encrypted for miss in self._found.misses)

    def targets(self, protocol: Protocol) -> list[Target]:
        """Encrypted ports are marked apart, since a defence may skip their cipher text."""
        ports = [flow.port for flow in self.workload.all_flows if flow.protocol == protocol]
        secret = tuple(port for port in ports if self.workload.encrypts(port))
        if len(secret) in (0, len(ports)):
            return [Target(protocol, encrypted=self.workload.encrypted or bool(secret))]
        return [Target(protocol, skip=secret), Target(protocol, only=secret, encrypted=True)]

    def _direction(self, reruns: Reruns, sender: Role) -> None:
        left: Sequence[Target] | None = None  # the first run of the client tells its protocols
        seconds, failures, cause = reruns.depth_time(sender), 0, ""
        while left != [] and not self._settled():
            try:
                with self.watching(sender) as arrived, reruns.running() as rerun:
                    if left is None:
                        rerun.wait(seconds / 2)
                        left = [target for protocol in rerun.protocols() for target in self.targets(protocol)]
                    if not left:
                        raise NoFlow("the workload uses neither TCP nor UDP")
                    before = self.count_before()
                    marks = self.injection.mark(rerun, sender, left[0], seconds, reruns.timed[sender])
                    judged = self._judge(rerun, sender, left[0], marks, before, arrived)
            except NoFlow as error:
                left, cause = (left or [])[1:], str(error)
                continue
            except NoLoad as error:
                self._found.stalled = True
                seconds, failures, cause = seconds / 4, failures + 1, str(error)
                if failures < ATTEMPTS:
                    continue
                break
            if not judged and marks.reused:
                cause = "the client has one UDP flow, which the first marker has blocked"
            elif not judged and (failures := failures + 1) < ATTEMPTS:
                continue
            elif not judged:
                self._found.misses.append(Miss(sender, left[0], marks, arrived=False))
            left, seconds, failures = left[1:], seconds / 4, 0
        if cause and not any(direction == DIRECTIONS[sender] for direction, _ in self._found.depths):
            self._found.unreached[sender] = cause

    def watching(self, sender: Role) -> AbstractContextManager[Callable[[], bool]]:
        return self.injection.watching(sender)

    def count_before(self) -> float:
        return self.count()

    def _judge(
        self,
        rerun: Rerun,
        sender: Role,
        target: Target,
        marks: Marks,
        before: float,
        arrived: Callable[[], bool],
    ) -> bool:
        """Judges one round. False if the markers were lost: the defence counted none, and none arrived."""
        found, timeout = self._found, self.testbed.timeout
        found.marked.update(marks.flows)
        counted = self._await_count(rerun, sender, marks, before, arrived)
        rerun.client.stop(grace=0)
        # What the defence still holds in its queue has to come out first.
        interfaces = self.testbed.interfaces("security")
        self.testbed.nodes["security"].call(
            "flows.await_quiet", interfaces=interfaces, pause=timeout / 400, timeout=timeout / 8
        )
        if arrived():
            found.misses.append(Miss(sender, target, marks, arrived=True))
            return True
        if counted:
            found.caught.update(marks.flows)
            shown = max(marks.depths) if counted >= len(marks.flows) else min(marks.depths)
            key = (DIRECTIONS[sender], target.protocol)
            if key not in found.depths or shown > found.depths[key].shown:
                found.depths[key] = Depth(
                    direction=key[0], protocol=key[1], shown=shown, timed=max(shown, marks.timed)
                )
        return bool(counted)

    def _await_count(
        self, rerun: Rerun, sender: Role, marks: Marks, before: float, arrived: Callable[[], bool]
    ) -> float:
        """Waits for the defence to count every marked flow, or for a timeout.

        Returns the count's increase.
        """
        began, timeout = time.monotonic(), self.testbed.timeout
        pause = timeout / 1000
        while True:
            counted, waited = self.count() - before, time.monotonic() - began
            sent = not self.testbed.nodes[sender].call("flows.unsent")
            if counted and ((sent and counted >= len(marks.flows)) or waited > timeout / (32 if sent else 4)):
                return counted
            if waited > timeout / 2 or (waited > timeout / 100 and arrived()):
                return counted
            time.sleep(pause := pause * 1.5)
            self.resend(rerun, marks, waited)

    def resend(self, rerun: Rerun, marks: Marks, waited: float) -> None:
        """Sends UDP markers again, since overload may lose them before the defence sees them."""
        if marks.flows[0].protocol == "udp":
            marks.repeat()
