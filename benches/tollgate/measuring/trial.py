"""One trial: a warm-up and a timed window, inside the proof."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from tollgate.errors import NodeError, TrialError, tail
from tollgate.measuring import accounts, outcome, proofs
from tollgate.measuring.capture import Capture
from tollgate.measuring.load import Load
from tollgate.measuring.metrics import Window
from tollgate.measuring.result import TrialResult
from tollgate.measuring.startup import Startups
from tollgate.model.job import Job
from tollgate.model.request import Request
from tollgate.testbed.defence import RunningDefence, rise
from tollgate.testbed.servers import Servers, as_workload
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed

SERVER = "the server"


class TrialRun:
    def __init__(
        self,
        testbed: Testbed,
        window: Callable[[int], AbstractContextManager[Window]],
        defences: Sequence[RunningDefence],
        job: Job,
        request: Request,
    ) -> None:
        self._testbed = testbed
        self._window = window
        self._defences = defences
        self._job = job
        self._request = request
        self._found = TrialResult()
        self._capture = Capture(testbed, self._found.raw)
        every = [proofs.of(each, self._found.checks) for each in defences]
        self._proofs = [proof for proof in every if not (job.timed.local and proof.crosses_links)]
        for proof in self._proofs:
            proof.workload = job.name
        self._wrap = [word for each in defences for word in each.resolved.wrap]
        self._watched: dict[str, Service] = {
            f"{each.name} on {service.node.name}" if len(each.services) > 1 else each.name: service
            for each in defences
            for service in each.services
        }

    def run(self, servers: Servers) -> TrialResult:
        try:
            with ExitStack() as stack, self._watching():
                if self._request.capture:
                    stack.callback(self._capture.stop)
                    self._capture.start()
                for proof in self._proofs:
                    stack.callback(proof.close)
                    proof.before()
                if server := stack.enter_context(servers.serving(self._job, self._wrap)):
                    self._watched[SERVER] = server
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
                    with as_workload() if subject == SERVER else nullcontext():
                        service.require_running(subject)

    def _measure(self) -> None:
        found = self._found
        kind = Startups if self._job.timed.fresh else Load
        load = kind(self._testbed, self._job, self._wrap, list(self._watched.values()))
        lagging = [each for each in self._defences if each.resolved.definition.lag]
        prompt = [each for each in self._defences if not each.resolved.definition.lag]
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
        received = {role: found.value(role, "rx_bytes") for role in proofs.SENDERS}
        for proof in self._proofs:
            proof.window(received, found.seconds)
            proof.after()
        for each in lagging:
            counted[each.name] = each.counted_since_last_asked(found.value("client", "bytes") + warmed)
        for proof in self._proofs:
            proof.counted(counted[proof.defence.name])
        for each in self._defences:
            accounts.store(found, each, counted[each.name], chained=len(self._defences) > 1)
            if not self._job.timed.local:
                accounts.require_traffic(found, each, counted[each.name], warmed)
        # `none` claims nothing, so a local workload leaves nothing of it to prove.
        proving = {proof.defence.name for proof in self._proofs if proof.proves} | {"none"}
        found.proven = all(each.name in proving for each in self._defences)

    def _prove_platform(self) -> None:
        for sign in self._testbed.checks:
            seen = sign.look().strip()
            failure = f"the platform is not in force: it is not true that {sign.claim}.{tail(seen, 5)}"
            self._found.require(f"platform: {sign.claim}", sign.holds(seen), seen[:120], failure)

    def _fire(self) -> None:
        for proof in self._proofs:
            proof.fire()
