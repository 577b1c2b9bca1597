"""A passive sensor's proof: the marker arrives, and the defence counts an alert for it."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from tollgate.measuring.proofs.injection import Marks, NoFlow, Target
from tollgate.measuring.proofs.marker import BlocksMarker
from tollgate.measuring.proofs.probes import Probe
from tollgate.measuring.proofs.rounds import Miss, Rounds
from tollgate.measuring.proofs.side import DURING, Missed
from tollgate.measuring.reruns import Rerun
from tollgate.model.definitions import Protocol, Role
from tollgate.testbed.defence import RunningDefence

PADDING = "tollgate filler\n" * 256  # a sensor may wait for a few kilobytes of a stream before it looks
PORTS = 4  # of each protocol, that get a round


def _counts_by_rule(defence: RunningDefence) -> bool:
    return bool(defence.marker_sids) and any(source.rules for source in defence.resolved.definition.counters)


class SensorRounds(Rounds):
    """Every marker arrives, so only the count shows what the sensor saw."""

    padding = len(PADDING)

    def targets(self, protocol: Protocol) -> list[Target]:
        """One target for each port, since an alert on one port shows nothing about the others.

        It takes the ports from the end, where a workload declares those that carry its data.
        """
        ports = [flow.port for flow in reversed(self.workload.all_flows) if flow.protocol == protocol]
        if len(ports) < 2:
            return super().targets(protocol)
        return [
            Target(protocol, only=(port,), encrypted=self.workload.encrypts(port)) for port in ports[:PORTS]
        ]

    def watching(self, sender: Role) -> AbstractContextManager[Callable[[], bool]]:
        return nullcontext(lambda: False)

    def count_before(self) -> float:
        before = self.count()
        if not _counts_by_rule(self.defence):
            time.sleep(self.testbed.timeout / 40)
            if self.count() != before:
                raise NoFlow("the workload raises alerts by itself, which hide the marker's")
        return before

    def resend(self, rerun: Rerun, marks: Marks, waited: float) -> None:
        if waited > self.testbed.timeout / 16 and self.defence.counters.declares("missed"):
            rerun.client.pause(True)  # so that the sensor can catch up
        marks.repeat()


class AlertsMarker(BlocksMarker):
    """Traffic does not wait for a sensor, so one that counts `missed` packets may miss a marker."""

    stops = False
    counters = ("alerts",)
    caught = "raised an alert"
    rounds = SensorRounds

    _missed_under_load = False

    def recorded(self) -> float:
        """Only the marker's own alerts, where the sensor tells them from the others."""
        if not _counts_by_rule(self.defence):
            return super().recorded()
        counts = self.defence.counters.by_rule() or []
        return sum(count.alerts for count in counts if count.sid in self.defence.marker_sids)

    def marked_probes(self, depth: int) -> list[Probe]:
        probes = super().marked_probes(depth)
        return [probe if probe.udp_port else replace(probe, text=probe.text + PADDING) for probe in probes]

    def remind(self) -> None:
        """Sends one more byte.

        Suricata inspects acknowledged data only when the next segment in that direction comes.
        """
        self.probes.send([replace(probe, text="\n") for probe in self.marked if not probe.udp_port])

    def count_timeout(self) -> float:
        return self.testbed.timeout / (8 if self.when == DURING and self._may_miss() else 4)

    def _may_miss(self) -> bool:
        return self.defence.counters.declares("missed")

    def missed_in_window(self, missed: Missed) -> None:
        if self._may_miss():
            self._missed_under_load = True
        else:
            super().missed_in_window(missed)

    def describe(self, miss: Miss) -> str:
        return f"{self.subject} raised no alert for the marker in {miss.place}."

    def counted(self, counts: Mapping[str, float]) -> None:
        if self._missed_under_load:
            self.require(
                f"missed packets explain the lack of an alert {DURING}",
                counts["missed"] > 0,
                f"{self.subject} raised no alert for a marked probe {DURING}, though it missed no packet.",
            )
