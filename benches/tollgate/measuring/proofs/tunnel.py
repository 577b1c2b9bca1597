"""A tunnel's proof: a probe arrives each way, and no protected link carries it in the clear."""

from concurrent.futures import Future, ThreadPoolExecutor

from tollgate.measuring.proofs.marker import Passes
from tollgate.measuring.proofs.probes import Probe
from tollgate.model.definitions import Role
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Check

REPEATS = 100  # enough to cover the taps' offset, and few enough for one segment


class NoClearText(Passes):
    """A tap costs time for every packet, so it is open only while a probe is under way."""

    late = False

    def __init__(self, running: RunningDefence, checks: list[Check]) -> None:
        super().__init__(running, checks)
        self._word = f"TG{running.resolved.position}!"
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

    def _marked_probe(self, sender: Role, depth: int) -> Probe:
        return Probe(f"marked-{sender}", sender, self._word * REPEATS)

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

    def fire(self) -> None:
        self._everywhere("taps.watch")
        super().fire()
        self._seen = self._watcher.submit(self._collect)

    def _collect(self) -> dict[Role, dict[str, int]]:
        try:
            self._probes.arrived(self._marked, self._marked, self.testbed.timeout)
        finally:
            seen = self._everywhere("taps.collect")
        return seen

    def _settle(self) -> None:
        if self._seen:
            self._seen.exception()

    def _judge(self) -> None:
        assert self._seen
        seen = self._seen.result()
        for link in self.spec.links:
            towards = self.testbed.links["security"][link].interface
            frames = seen["security"][towards] + sum(seen[link].values())
            self.require(
                f"no clear text on the {link}'s link {self._when}",
                not frames,
                f"under {self._subject}, the probe crossed the {link}'s link in the clear {self._when}.",
            )
        super()._judge()

    def close(self) -> None:
        self._watcher.shutdown()
        self._everywhere("taps.collect")
        super().close()
