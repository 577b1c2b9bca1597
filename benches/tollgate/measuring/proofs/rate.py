"""A rate limit holds in each direction: for the workload, and for a flood before and after it."""

import time
from collections.abc import Mapping

from tollgate.measuring.proofs.marker import SENDERS, Passes
from tollgate.measuring.proofs.probes import Probe
from tollgate.model.definitions import Role

FLOOD_SECONDS = 0.15
FLOOD_LIMIT = 1 << 26
# A shaper counts whole frames and the proof at most as much, so this only has to cover the clocks.
TOLERANCE = 1.02


class LimitsRate(Passes):
    fields = ("rate",)
    late = False  # it would take minutes at a low rate

    def before(self) -> None:
        super().before()
        self._flood("before the load")

    def window(self, received: Mapping[Role, float], seconds: float) -> None:
        for role, size in received.items():
            self._holds(f"towards the {role} during the load", size, seconds)

    def after(self) -> None:
        super().after()
        self._flood("after the load")

    def _flood(self, when: str) -> None:
        assert self.spec.rate
        size = int(min(self.spec.rate / 8 * FLOOD_SECONDS + self.spec.burst, FLOOD_LIMIT))
        floods = [Probe(f"flood-{role}", role, "", size) for role in SENDERS]
        self._probes.open(floods)
        for flood in floods:
            began = time.monotonic()
            arrived = self._probes.fill(flood)
            seconds = time.monotonic() - began
            where = f"towards the {flood.receiver} {when}"
            self.require(f"flood arrives {where}", arrived, f"{self._subject} stalled a flood {where}.")
            self._holds(where, size, seconds)
        self._probes.close()

    def _holds(self, where: str, size: float, seconds: float) -> None:
        assert self.spec.rate
        rate = max(0, size - self.spec.burst) * 8 / seconds
        self.require(
            f"the limit holds {where}",
            rate <= self.spec.rate * TOLERANCE,
            f"{self._subject} let {rate:,.0f} bit/s through {where}; its limit is {self.spec.rate:,.0f}.",
            f"{rate:.0f} bit/s",
        )
