"""The proof of payload inspection: a marker in the workload's own flows is stopped."""

from dataclasses import replace

from rich.filesize import decimal

from tollgate.measuring.proofs.probes import Probe
from tollgate.measuring.proofs.rounds import DIRECTIONS, Evidence, Miss, Rounds
from tollgate.measuring.proofs.side import BEFORE, DURING, Missed, Passes, Refused, direction
from tollgate.measuring.reruns import Reruns
from tollgate.measuring.result import TrialResult
from tollgate.model.definitions import Flow
from tollgate.model.job import Job
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Depth, ProofStatus

FIRST_STEP, LAST_STEP = 1 << 12, 1 << 26  # bytes, in the search for the depth at which inspection ends
START_ROUNDS = 4  # of probes at the start of an encrypted flow, so that sampling is found
LEAD = "tollgate filler\n" * 30  # before the marker in a probe to the workload's port, as in a TLS hello
PORTS_NAMED = 6


def _depth(depth: Depth, with_protocol: bool) -> str:
    text = f"{depth.direction} after {decimal(depth.shown)}"
    if depth.timed > max(2 * FIRST_STEP, 1.1 * depth.shown):
        text += f" of about {decimal(depth.timed)}"
    return f"{depth.protocol.upper()} {text}" if with_protocol else text


class BlocksMarker(Passes):
    """The marker does not arrive, and the defence counts the drop, since overload alone loses packets too.

    Side probes add evidence from inside the timed window, if the defence inspects their port.
    """

    stops = True
    counters = ("dropped",)
    caught = "was stopped and counted"
    rounds = Rounds

    def __init__(self, defence: RunningDefence, job: Job, result: TrialResult) -> None:
        super().__init__(defence, job, result)
        self._found = Evidence()
        self._enforcing = False  # whether it has acted on any marker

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
                self.hard_gap(str(missed))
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
                    self.missed_in_window(missed)

    def missed_in_window(self, missed: Missed) -> None:
        self.hard_gap(str(missed))

    def in_flows(self, reruns: Reruns) -> None:
        found = self._found = self.rounds(self.defence, self.job, self.recorded).run(reruns)
        self._enforcing |= bool(found.depths)
        self.result.depths += found.depths.values()
        self.result.marked |= found.marked
        self.result.restart_defence |= found.stalled
        for depth in found.depths.values():
            place = f"the workload's own {depth.protocol.upper()} flows, {depth.direction}"
            self.require(f"the marker {self.caught} in {place}", True, "", f"after {depth.shown:,} bytes")
        for miss in found.misses:
            (self.gaps.append if miss.target.encrypted else self.hard_gap)(self.describe(miss))

    def describe(self, miss: Miss) -> str:
        uncounted = f"{self.subject} did not count the marker as '{self.counters[0]}' in {miss.place}."
        if not miss.arrived:
            self.require(f"the marker {self.caught} in {miss.place}", False, uncounted)
        return (
            f"{self.subject} let the marker through in {miss.place}, after {decimal(max(miss.marks.depths))}."
        )

    def _caught_in(self) -> str:
        """The sentence on what the rounds have shown."""
        depths = self._found.depths.values()
        several = len({depth.protocol for depth in depths}) > 1
        ports = sorted({flow.port for flow in self._found.caught})
        where = ""
        if len(self.job.timed.all_flows) > 1:
            listed = ", ".join(map(str, ports)) if len(ports) <= PORTS_NAMED else ""
            where = (
                f" on port{'s' if len(ports) > 1 else ''} {listed}" if listed else f" on {len(ports)} ports"
            )
        places = ", ".join(_depth(depth, several) for depth in depths)
        return f"A marker in the workload's own flows{where} {self.caught}: {places}."

    def shown(self) -> tuple[ProofStatus, str]:
        found = self._found
        unreached = "".join(
            f" Nothing was shown {DIRECTIONS[sender]}, since {cause}."
            for sender, cause in found.unreached.items()
        )
        if found.depths:
            whole = found.unreached.keys() <= self.testbed.opaque.keys()
            return "proven" if whole else "probed", self._caught_in() + unreached
        if self.probed:
            return "probed", f"A marker {self.caught} on a port that the workload does not use.{unreached}"
        return "unproven", f"No marker could be sent past {self.subject}.{unreached}"

    def conclude(self, allow_bypass: bool) -> tuple[ProofStatus, str]:
        if not self.gaps:
            return self.shown()
        workload, misses = self.job.timed, self._found.misses
        secret = [flow for flow in workload.all_flows if workload.encrypts(flow.port)]
        skipping = bool(secret or workload.encrypted) and not self.beyond_cipher_text
        flow = misses[-1].marks.flows[0] if misses else next(iter(secret or workload.all_flows), None)
        if flow is None or "server" in self.testbed.opaque:
            if skipping and self._enforcing:
                return (
                    "probed",
                    f"{self.subject} skips cipher text, and the start of a flow cannot be probed here.",
                )
            return self.bypassed(allow_bypass, self._enforcing)

        with self.probes.via(flow):
            try:
                for _ in range(START_ROUNDS if skipping else 1):
                    self.round("at the start of a flow")
            except Missed as missed:
                self.gaps.append(
                    f"On port {flow.port} it misses even the start of a flow, {direction(missed.probes)}."
                )
                return self.bypassed(allow_bypass, self._enforcing)
            except Refused:
                return self.bypassed(allow_bypass, self._enforcing)
            if skipping:
                return self._skips_cipher_text(flow)
            if misses and flow.protocol == "tcp" and not allow_bypass:
                self.gaps.append(self._find_end(max(misses[-1].marks.depths)))
        return self.bypassed(allow_bypass, enforcing=True)

    def _skips_cipher_text(self, flow: Flow) -> tuple[ProofStatus, str]:
        self.require(f"the marker {self.caught} at the start of a flow on port {flow.port}", True, "")
        start = (
            f"A marker {self.caught} at the start of probe connections to port {flow.port}. "
            "The workload's cipher text was not inspected."
        )
        status, clear = self.shown()
        return (status, f"{clear} {start}") if self._found.depths else ("proven", start)

    def _over_udp(self) -> bool:
        return bool(self.probes.redirected and self.probes.redirected.protocol == "udp")

    def marked_probes(self, depth: int) -> list[Probe]:
        probes = super().marked_probes(depth)
        if self.probes.redirected:
            probes = [replace(probe, text=LEAD + probe.text) for probe in probes]
        return [replace(probes[0], udp_port=self.probes.port)] if self._over_udp() else probes

    def clean_probes(self, name: str) -> list[Probe]:
        return [] if self._over_udp() else super().clean_probes(name)

    def _find_end(self, missed_at: int) -> str:
        """Probes the workload's port at doubling depths."""
        inspected, depth = 0, FIRST_STEP
        while inspected < min(missed_at, LAST_STEP):
            try:
                self.round(f"after {decimal(depth)}", depth)
            except Missed:
                return f"Its inspection of a flow ends between {decimal(inspected)} and {decimal(depth)}."
            except Refused:
                break
            inspected, depth = depth, depth * 2
        return (
            f"It catches a probe on that port after {decimal(inspected)}, so the gap lies deeper, "
            "or depends on the packets' size, their content or the load."
        )
