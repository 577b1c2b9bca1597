"""A tunnel's proof: a probe arrives each way, and no protected link carries it in the clear."""

from concurrent.futures import Future, ThreadPoolExecutor

from tollgate.errors import TrialError
from tollgate.measuring.proofs.probes import Probe
from tollgate.measuring.proofs.side import Passes
from tollgate.measuring.result import TrialResult
from tollgate.model.definitions import ENDS, Role
from tollgate.model.job import Job
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import ProofStatus

REPEATS = 100  # enough to cover the taps' offset, and few enough for one segment


class NoClearText(Passes):
    """A tap costs time for every packet, so it is open only while a probe is under way."""

    def __init__(self, defence: RunningDefence, job: Job, result: TrialResult) -> None:
        super().__init__(defence, job, result)
        self._word = f"TG{defence.resolved.position}!"
        links = self.testbed.links
        # Each end of a protected link watches what it sends.
        self._taps: dict[Role, list[str]] = {
            "security": [links["security"][role].interface for role in self.spec.links],
            **{role: self.testbed.interfaces(role) for role in self.spec.links},
        }
        self._watcher = ThreadPoolExecutor(1)
        self._seen: Future[dict[Role, dict[str, int]]] | None = None

    def _everywhere(self, call: str) -> dict[Role, dict[str, int]]:
        nodes = self.testbed.nodes
        calls = {
            role: nodes[role].submit(call, word=self._word, interfaces=names)
            for role, names in self._taps.items()
        }
        return {role: nodes[role].result(future) for role, future in calls.items()}

    def marked_probes(self, depth: int) -> list[Probe]:
        return [Probe(f"marked-{sender}", sender, self._word * REPEATS) for sender in ENDS]

    def shown(self) -> tuple[ProofStatus, str]:
        if not self.probed:
            return "unproven", f"{self.subject} refuses the probes' port, so none could be sent."
        links = " and ".join(f"the {role}'s link" for role in self.spec.links)
        return self.beside_the_path(f"A probe crossed {links} without its clear text")

    def before(self) -> None:
        self._everywhere("taps.watch")
        self._everywhere("taps.plant")
        seen = self._everywhere("taps.collect")
        sighted = all(count for counts in seen.values() for count in counts.values())
        self.require("the taps see clear text", sighted, "a tap did not see the frame that tests it.")
        super().before()

    def arm(self) -> None:
        self._settle()
        super().arm()

    def send(self) -> None:
        self._everywhere("taps.watch")
        super().send()
        self._seen = self._watcher.submit(self._collect)

    def _collect(self) -> dict[Role, dict[str, int]]:
        try:
            self.probes.arrived(self.marked, self.marked, self.testbed.timeout)
        finally:
            seen = self._everywhere("taps.collect")
        return seen

    def _settle(self) -> None:
        if self._seen:
            self._seen.exception()

    def judge(self) -> None:
        assert self._seen
        seen = self._seen.result()
        for link in self.spec.links:
            towards = self.testbed.links["security"][link].interface
            frames = seen["security"][towards] + sum(seen[link].values())
            if frames:
                raise TrialError(
                    f"under {self.subject}, the probe crossed the {link}'s link in the clear {self.when}."
                )
        super().judge()

    def close(self) -> None:
        self._watcher.shutdown()
        self._everywhere("taps.collect")
        super().close()
