"""A rate limit holds in each direction: for the workload, and for a flood before and after it."""

import time
from collections.abc import Mapping

from tollgate.measuring.proofs.probes import Probe
from tollgate.measuring.proofs.side import AFTER, BEFORE, Passes
from tollgate.model.definitions import ENDS, Role
from tollgate_analysis.records import ProofStatus

FLOOD_SECONDS = 0.15
FLOOD_LIMIT = 1 << 26
# The proof never counts more bytes than a shaper does, so the tolerance only has to cover clock error.
TOLERANCE = 1.02


class LimitsRate(Passes):
    fields = ("rate",)

    def before(self) -> None:
        super().before()
        self._flood(BEFORE)

    def window(self, received: Mapping[Role, float], seconds: float) -> None:
        for role, size in received.items():
            self._holds(f"towards the {role} during the load", size, seconds)

    def after(self) -> None:
        super().after()
        self._flood(AFTER)

    def shown(self) -> tuple[ProofStatus, str]:
        if not self.probed:
            return "unproven", f"{self.subject} refuses the probes' port, so no flood could test its limit."
        return (
            "proven",
            "The limit held in both directions, for the workload and for a flood before and after it.",
        )

    def _flood(self, when: str) -> None:
        if not self.probed:
            return
        assert self.spec.rate
        size = int(min(self.spec.rate / 8 * FLOOD_SECONDS + self.spec.burst, FLOOD_LIMIT))
        floods = [Probe(f"flood-{role}", role, "", size) for role in ENDS]
        self.probes.open(floods, self.testbed.timeout)
        for flood in floods:
            began = time.monotonic()
            arrived = self.probes.fill(flood)
            seconds = time.monotonic() - began
            where = f"towards the {flood.receiver} {when}"
            self.require(f"flood arrives {where}", arrived, f"{self.subject} stalled a flood {where}.")
            self._holds(where, size, seconds)
        self.probes.close()

    def _holds(self, where: str, size: float, seconds: float) -> None:
        assert self.spec.rate
        rate = max(0, size - self.spec.burst) * 8 / seconds
        self.require(
            f"the limit holds {where}",
            rate <= self.spec.rate * TOLERANCE,
            f"{self.subject} let {rate:,.0f} bit/s through {where}; its limit is {self.spec.rate:,.0f}.",
            f"{rate:.0f} bit/s",
        )
