"""One trial: a warm-up and a timed window, inside the proof."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field

from tollgate_analysis.records import Check, Metric, Series

from tollgate import outcome, proofs
from tollgate.capture import Capture
from tollgate.defence import Running, rise
from tollgate.errors import NodeError, TrialError, tail
from tollgate.load import Load
from tollgate.metrics import Window
from tollgate.request import Request
from tollgate.resolver import Job
from tollgate.servers import Servers
from tollgate.service import Service
from tollgate.startup import Startups
from tollgate.testbed import Testbed


@dataclass
class Findings:
    """Filled in as the trial goes, so that one that fails keeps what it had."""

    failure: TrialError | None = None
    proven: bool = False
    seconds: float = 0
    saturated: str | None = None
    work: list[Metric] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    raw: dict[str, str | bytes] = field(default_factory=dict)


def value(metrics: Sequence[Metric], role: str, name: str) -> float:
    return next((metric.value or 0 for metric in metrics if (metric.role, metric.metric) == (role, name)), 0)


class TrialRun:
    def __init__(
        self,
        testbed: Testbed,
        window: Callable[[int], AbstractContextManager[Window]],
        defences: Sequence[Running],
        job: Job,
        request: Request,
    ) -> None:
        self._testbed = testbed
        self._window = window
        self._defences = defences
        self._job = job
        self._request = request
        self._found = Findings()
        self._capture = Capture(testbed, self._found.raw)
        every = [proofs.of(each, self._found.checks) for each in defences]
        self._proofs = [proof for proof in every if not (job.timed.local and proof.crosses_links)]
        for proof in self._proofs:
            proof.workload = job.name
        self._wrap = [word for each in defences for word in each.prepared.wrap]
        self._watched: dict[str, Service] = {
            f"{each.name} on {service.node.name}" if len(each.services) > 1 else each.name: service
            for each in defences
            for service in each.services
        }

    def run(self, servers: Servers) -> Findings:
        try:
            with ExitStack() as stack, self._watching():
                if self._request.capture:
                    stack.callback(self._capture.stop)
                    self._capture.start()
                for proof in self._proofs:
                    stack.callback(proof.close)
                    proof.before()
                if server := stack.enter_context(servers.serving(self._job, self._wrap)):
                    self._watched["the server"] = server
                self._measure()
                self._prove_platform()
        except TrialError as error:
            self._found.failure = error
        return self._found

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """Keeps the logs. A process that has died explains any other failure, so it goes first."""
        try:
            yield
        finally:
            if not isinstance(sys.exception(), NodeError | KeyboardInterrupt):
                for subject, service in self._watched.items():
                    self._found.raw[f"{subject.removeprefix('the ').replace(' ', '-')}.log"] = service.log()
                for subject, service in self._watched.items():
                    service.require_running(subject)

    def _measure(self) -> None:
        found = self._found
        kind = Startups if self._job.timed.fresh else Load
        load = kind(self._testbed, self._job, self._wrap, list(self._watched.values()))
        lagging = [each for each in self._defences if each.prepared.definition.lag]
        prompt = [each for each in self._defences if not each.prepared.definition.lag]
        try:
            warmed = load.warm_up(self._request.warmup)
            self._capture.stop()
            in_time = False
            # A count that was too small ends the window early, and then tells the right one.
            for _ in range(3 if load.counted else 1):
                for proof in self._proofs:
                    proof.arm()
                before = {each.name: each.counters() for each in prompt}
                with self._window(self._request.duration) as window:
                    found.work, in_time = load.timed(self._request.duration, self._fire)
                if in_time:
                    break
        finally:
            if load.output:
                found.raw |= {"client.out": load.output.stdout, "client.err": load.output.stderr}
                found.seconds = load.output.seconds
                found.notes = outcome.notes(self._job.timed, load.output)
        counted = {each.name: rise(before[each.name], each.counters()) for each in prompt}
        found.metrics, found.series, found.saturated = (
            window.metrics(found.work),
            window.series(),
            window.saturated(),
        )
        found.notes += window.notes()

        if not (in_time or self._job.timed.local) and any(proof.proves for proof in self._proofs):
            raise TrialError(f"the load ended after {found.seconds:.1f} s, before it could be probed.")
        received = {role: value(found.metrics, role, "rx_bytes") for role in proofs.SENDERS}
        for proof in self._proofs:
            proof.window(received, found.seconds)
            proof.after()
        for each in lagging:
            counted[each.name] = each.counted_since_last_asked(value(found.work, "client", "bytes") + warmed)
        for proof in self._proofs:
            proof.counted(counted[proof.defence.name])
        for each in self._defences:
            self._account(each, counted[each.name], warmed if each in lagging else 0)
        # `none` claims nothing, so a local workload leaves nothing of it to prove.
        proving = {proof.defence.name for proof in self._proofs if proof.proves} | {"none"}
        found.proven = all(each.name in proving for each in self._defences)

    def _prove_platform(self) -> None:
        for sign in self._testbed.signs:
            seen = sign.look().strip()
            passed = sign.holds(seen)
            self._found.checks.append(Check(name=f"platform: {sign.claim}", passed=passed, detail=seen[:120]))
            if not passed:
                raise TrialError(
                    f"the platform is not in force: it is not true that {sign.claim}.{tail(seen, 5)}"
                )

    def _fire(self) -> None:
        for proof in self._proofs:
            proof.fire()

    def _account(self, defence: Running, counted: dict[str, float], warmed: float) -> None:
        """Stores a defence's counters, and requires that it saw the bytes that the workload moved."""
        found, lag, role = self._found, defence.prepared.definition.lag, defence.prepared.role
        prefix = f"defence_{defence.name}" if len(self._defences) > 1 else "defence"
        found.metrics += [
            Metric(
                role=role,
                metric=f"{prefix}_{name}{'_whole_trial' if lag else ''}",
                value=count,
                unit="B" if name == "bytes" else "1",
            )
            for name, count in counted.items()
            if not lag or name != lag.until
        ]
        if self._job.timed.local:
            return
        if "missed" in counted:
            self._account_for_sensor(defence, counted, prefix)
            return
        moved = value(found.work, "client", "bytes") + warmed
        if "bytes" in counted:
            witness, seen = defence.name, counted["bytes"]
        else:
            witness = "the security node"
            seen = min(value(found.metrics, "security", name) for name in ("rx_bytes", "tx_bytes")) + warmed
        detail = f"{witness} saw {seen:,.0f} of the {moved:,.0f} bytes that the workload moved"
        found.checks.append(
            Check(name=f"{defence.name}: the workload's bytes are seen", passed=seen >= moved, detail=detail)
        )
        if seen < moved:
            raise TrialError(f"{detail}.")

    def _account_for_sensor(self, defence: Running, counted: dict[str, float], prefix: str) -> None:
        """A passive sensor may miss packets, but it has to count each one as either seen or missed."""
        found, offered = self._found, counted["packets"] + counted["missed"]
        crossed = min(value(found.metrics, "security", name) for name in ("rx_packets", "tx_packets"))
        detail = f"{defence.name} saw or missed {offered:,.0f} of the {crossed:,.0f} packets that crossed"
        # Its counters and the node's are not read at the same instant.
        passed = offered > 0.98 * crossed
        found.checks.append(
            Check(name=f"{defence.name}: the workload's packets are counted", passed=passed, detail=detail)
        )
        if not passed:
            raise TrialError(f"{detail}.")
        share = counted["missed"] / offered
        found.metrics.append(
            Metric(role=defence.prepared.role, metric=f"{prefix}_missed_share", value=share, unit="1")
        )
        if share:
            found.notes.append(
                f"{defence.name} missed packets, so this is the cost of inspecting only part of the traffic"
            )
