"""A sensor's proof: both probes arrive, and the defence counts an alert for the marked one."""

from collections.abc import Mapping
from dataclasses import replace

from tollgate.measuring.proofs.marker import DURING, Passes
from tollgate.measuring.proofs.probes import Probe
from tollgate.model.definitions import Role

# A sensor may wait for a few kilobytes of a stream before it looks at them.
PADDING = "tollgate filler\n" * 256


class AlertsMarker(Passes):
    """Traffic does not wait for a sensor, so one that counts `missed` packets may miss a probe under load."""

    counters = ("alerts",)

    _alerts_under_load: float | None = None

    def _marked_probe(self, sender: Role, depth: int) -> Probe:
        probe = super()._marked_probe(sender, depth)
        return replace(probe, text=probe.text + PADDING)

    def _remind(self) -> None:
        """Suricata looks at acknowledged data only when the next segment goes the same way."""
        self._probes.send([replace(probe, text="\n") for probe in self._marked])

    def _excused(self) -> bool:
        return self._when == DURING and self.defence.declares("missed")

    def _recording_limit(self) -> float:
        return super()._recording_limit() / (8 if self._excused() else 1)

    def _require_recorded(self, recorded: float) -> None:
        if self._excused() and recorded < len(self._marked):
            self._alerts_under_load = recorded
        else:
            super()._require_recorded(recorded)

    def counted(self, counts: Mapping[str, float]) -> None:
        if (alerts := self._alerts_under_load) is not None:
            self.require(
                f"missed packets explain the lack of an alert {DURING}",
                counts["missed"] > 0,
                f"{self._subject} raised no alert for a marked probe {DURING}, though it missed no packet.",
                f"{alerts:g} of {len(self._marked)} marked probes raised one",
            )
