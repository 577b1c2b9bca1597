"""A passive sensor's proof: the marker arrives, and the defence counts an alert for it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from tollgate.measuring.proofs.injection import Marks
from tollgate.measuring.proofs.marker import BlocksMarker, place
from tollgate.measuring.proofs.probes import Probe
from tollgate.measuring.proofs.side import DURING, Missed
from tollgate.measuring.reruns import Rerun
from tollgate.model.definitions import Protocol, Role


class AlertsMarker(BlocksMarker):
    """Traffic does not wait for a sensor, so one that counts `missed` packets may miss a marker."""

    stops = False
    counters = ("alerts",)
    caught = "raised an alert"
    padding = "tollgate filler\n" * 256  # a sensor may wait for a few kilobytes of a stream before it looks

    _missed_under_load = False

    def marked_probes(self, depth: int) -> list[Probe]:
        return [replace(probe, text=probe.text + self.padding) for probe in super().marked_probes(depth)]

    def remind(self) -> None:
        """Sends one more byte.

        Suricata inspects acknowledged data only when the next segment in that direction comes.
        """
        self.probes.send([replace(probe, text="\n") for probe in self.marked if not probe.udp_port])

    def count_timeout(self) -> float:
        return self.testbed.timeout / (8 if self.when == DURING and self._may_miss() else 4)

    def _may_miss(self) -> bool:
        return self.defence.counters.declares("missed")

    def _missed_in_window(self, missed: Missed) -> None:
        if self._may_miss():
            self._missed_under_load = True
        else:
            super()._missed_in_window(missed)

    def _watching(self, sender: Role) -> AbstractContextManager[Callable[[], bool]]:
        return nullcontext(lambda: False)

    def _encourage(self, rerun: Rerun, marks: Marks, waited: float) -> None:
        if waited > self.testbed.timeout / 16 and self._may_miss():
            rerun.client.pause(True)  # so that the sensor can catch up
        self._injection.repeat()

    def _uncounted(self, sender: Role, protocol: Protocol) -> None:
        self._missed_at = 0
        self.gaps.append(f"{self.subject} raised no alert for the marker in {place(sender, protocol)}.")

    def counted(self, counts: Mapping[str, float]) -> None:
        if self._missed_under_load:
            self.require(
                f"missed packets explain the lack of an alert {DURING}",
                counts["missed"] > 0,
                f"{self.subject} raised no alert for a marked probe {DURING}, though it missed no packet.",
            )
