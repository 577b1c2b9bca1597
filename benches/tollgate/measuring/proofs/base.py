"""The steps of a proof within one trial."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from tollgate.errors import NodeError, TrialError
from tollgate.measuring.reruns import Reruns
from tollgate.measuring.result import TrialResult
from tollgate.model.definitions import Role
from tollgate.model.job import Job
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Check, ProofStatus


class Prover:
    """A step that fails raises TrialError. Of the steps, only `fire` runs inside the timed window."""

    crosses_links = True  # such a proof shows nothing for a local workload
    counters: tuple[str, ...] = ()  # that the defence has to declare
    fields: tuple[str, ...] = ()  # that the defence's `proof` has to give

    def __init__(self, defence: RunningDefence, job: Job, result: TrialResult) -> None:
        self.defence = defence
        self.testbed = defence.testbed
        self.spec = defence.resolved.definition.proof
        self.job = job
        self.result = result
        self.gaps: list[str] = []  # evidence that some of the workload's traffic was not inspected
        self.probed = False  # whether side probes are in use
        self.beyond_cipher_text = False  # whether skipping cipher text cannot explain some gap

    def before(self) -> None:
        """Before the workload's server starts."""

    def serving(self) -> None:
        """Once the server is ready, before the warm-up."""

    def arm(self) -> None:
        """Between the warm-up and the timed window."""

    def fire(self) -> None:
        """Runs inside the timed window, under the load."""

    def window(self, received: Mapping[Role, float], seconds: float) -> None:
        """Receives the bytes that reached the client and the server in the timed window."""

    def after(self) -> None:
        """After the timed window, while the server still runs."""

    def in_flows(self, reruns: Reruns) -> None:
        """Runs after the timed window. `reruns` starts the client again, so that its flows can be marked."""

    def counted(self, counts: Mapping[str, float]) -> None:
        """Receives the increase of the defence's counters."""

    def hard_gap(self, reason: str) -> None:
        """A gap that counts on an encrypted workload too."""
        self.beyond_cipher_text = True
        self.gaps.append(reason)

    def unjudged(self, packets: int) -> None:
        """Receives the number of packets that its netfilter queue passed without a verdict in the window."""
        if packets:
            self.hard_gap(
                f"{packets:,} packets crossed the node without a verdict of {self.defence.name}: "
                "its queue fails open, or they were never sent to it."
            )

    def close(self) -> None:
        """At the end, however the trial went."""

    def shown(self) -> tuple[ProofStatus, str]:
        """What the steps have shown, leaving `gaps` aside, and a sentence that says so."""
        raise NotImplementedError

    def conclude(self, allow_bypass: bool) -> tuple[ProofStatus, str]:
        status, summary = self.shown()
        if not self.gaps:
            return status, summary
        return self.bypassed(allow_bypass, enforcing=status != "unproven" and self.defence.name != "none")

    def bypassed(self, allowed: bool, enforcing: bool) -> tuple[ProofStatus, str]:
        """`enforcing`: the defence was shown to act on some traffic, so that there is a bypass to measure."""
        reason = " ".join(self.gaps)
        self.result.checks.append(
            Check(
                name=f"{self.defence.name}: all of the workload's traffic is inspected",
                passed=False,
                detail=reason,
            )
        )
        if not (allowed and enforcing):
            raise TrialError(
                reason + (" To measure what that bypass saves, add --allow-bypass." if enforcing else "")
            )
        return "bypassed", reason

    def beside_the_path(self, summary: str) -> tuple[ProofStatus, str]:
        """The status of a proof whose probes do not travel in the workload's flows.

        It is "proven" only if the defence has a byte counter, which ties it to the workload.
        """
        if self.defence.counters.declares("bytes"):
            return "proven", f"{summary}, and {self.defence.name} counted the workload's bytes."
        return "probed", f"{summary}. Nothing shows that the workload passed through {self.defence.name}."

    def require(self, name: str, passed: bool, failure: str, detail: str = "") -> None:
        self.result.require(f"{self.defence.name}: {name}", passed, detail, failure)

    def eventually(self, holds: Callable[[], bool]) -> bool:
        """Waits for something that the defence does late, such as writing its log."""
        deadline = time.monotonic() + self.testbed.timeout
        while not holds():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        return True

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Records a check that has passed unless the body raises."""
        try:
            yield
        except NodeError:
            raise
        except TrialError as error:
            self.require(name, False, str(error))
        self.require(name, True, "")


class Unproven(Prover):
    crosses_links = False

    def shown(self) -> tuple[ProofStatus, str]:
        return "unproven", f"{self.defence.name} declares no proof."


class OffThePath(Prover):
    """Replaces a proof that uses the links, when the workload is local and crosses none."""

    def shown(self) -> tuple[ProofStatus, str]:
        if self.defence.name == "none":
            return "proven", "There is no defence to prove."
        return (
            "unproven",
            f"The workload crosses no link, so nothing shows that {self.defence.name} acts on it.",
        )
