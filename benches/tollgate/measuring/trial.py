"""One trial: a warm-up and a timed window, inside the proof."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress

from tollgate.errors import NodeError, TrialError, WorkloadError, tail
from tollgate.measuring import accounts, blocked, latencies, outcome, proofs
from tollgate.measuring.capture import Capture
from tollgate.measuring.hits import Hits
from tollgate.measuring.load import Load
from tollgate.measuring.metrics import Window
from tollgate.measuring.queues import QueueAccount
from tollgate.measuring.reruns import WAYS, Reruns
from tollgate.measuring.result import TrialResult
from tollgate.measuring.startup import Startups
from tollgate.model.definitions import ENDS
from tollgate.model.job import Job
from tollgate.model.request import Request
from tollgate.testbed.counters import rise
from tollgate.testbed.defence import RunningDefence
from tollgate.testbed.servers import Servers, as_workload
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed
from tollgate_analysis.records import ProofStatus

SERVER = "the server"
WEAKEST_FIRST: tuple[ProofStatus, ...] = ("unproven", "bypassed", "probed", "proven")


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
        self._hits = Hits(defences, job.timed.blockable)
        self._provers = [proofs.of(each, job, self._found) for each in defences]
        self._wrap = [word for each in defences for word in each.resolved.wrap]
        self._watched: dict[str, Service] = {
            f"{each.name} on {service.node.name}" if len(each.services) > 1 else each.name: service
            for each in defences
            for service in each.services
        }
        self._counted: dict[str, dict[str, float]] = {}  # by defence, the rise of its counters
        self._warmed_up = False
        self._untimed = 0.0  # bytes that the workload moved outside the timed window

    def run(self, servers: Servers) -> TrialResult:
        try:
            with ExitStack() as stack, self._watching(self._watched):
                if self._request.capture:
                    stack.callback(self._capture.stop)
                    self._capture.start()
                for prover in self._provers:
                    stack.callback(prover.close)
                    prover.before()
                load = self._measure_on_sound_server(servers)
                self._prove_in_flows(servers, load)
                self._account()
                self._prove_platform()
                self._conclude()
        except TrialError as error:
            self._found.failure = error
        self._found.hits = self._hits.records()
        return self._found

    @contextmanager
    def _watching(self, services: dict[str, Service]) -> Iterator[None]:
        """Keeps the services' logs. One that has died explains any other failure, and replaces it."""
        try:
            yield
        finally:
            if not isinstance(sys.exception(), NodeError | KeyboardInterrupt):
                for subject, service in services.items():
                    self._found.raw[f"{subject.removeprefix('the ').replace(' ', '-')}.log"] = service.log()
                for subject, service in services.items():
                    with as_workload() if subject == SERVER else nullcontext():
                        service.require_running(subject)

    def _measure_on_sound_server(self, servers: Servers) -> Load:
        """Measures, with a second try if the warm-up fails on a server whose last client was killed.

        An earlier proof killed that client, and a server may fail over it late, which is not this trial's
        fault.
        """
        interrupted = self._job.name in servers.interrupted
        servers.interrupted.discard(self._job.name)
        try:
            return self._measure(servers)
        except WorkloadError:
            if self._warmed_up or not interrupted:
                raise
        self._found.notes.clear()
        return self._measure(servers)

    def _measure(self, servers: Servers) -> Load:
        with ExitStack() as stack:
            with self._hits.counting():
                server = stack.enter_context(servers.serving(self._job, self._wrap, self._hits.check))
            self._hits.forget()
            serving = {SERVER: server} if server else {}
            stack.enter_context(self._watching(serving))
            for prover in self._provers:
                prover.serving()
            kind = Startups if self._job.timed.fresh else Load
            watched = list((self._watched | serving).values())
            load = kind(self._testbed, self._job, self._wrap, watched, self._hits.check)
            try:
                with self._hits.counting():
                    self._untimed = load.warm_up(self._request.warmup)
                self._warmed_up = True
                self._capture.stop()
                self._time(load)
            finally:
                if load.output:
                    self._found.raw |= outcome.raw_files(self._job.timed, load.output, load.count)
                    if reader := self._job.timed.latencies:
                        self._found.latencies = latencies.read(reader, load.output.stdout)
                    self._found.seconds = load.output.seconds
                    self._found.notes[:0] = outcome.notes(self._job.timed, load.output)
                    self._name_blocking_rules(load.output.stdout)
            received = {role: self._found.value(role, "rx_bytes") for role in ENDS}
            for prover in self._provers:
                prover.window(received, self._found.seconds)
                prover.after()
            return load

    def _name_blocking_rules(self, output: str) -> None:
        # If a defence has gone, the trial fails for that reason.
        with suppress(TrialError):
            if self._job.timed.blockable:
                hits = self._hits.records() or []
                blocked.store(self._found, output, self._testbed.address("server"), self._defences, hits)

    def _time(self, load: Load) -> None:
        found, local = self._found, self._job.timed.local
        prompt = [each for each in self._defences if not each.resolved.definition.lag]
        queued = [each for each in self._provers if each.defence.resolved.definition.queues and not local]
        # If the count of requests was too small, the window ends early. Try again with the rate that it
        # showed.
        for _ in range(3 if load.counted else 1):
            for prover in self._provers:
                prover.arm()
            before = {each.name: each.counters.read() for each in prompt}
            queues = [QueueAccount(each.defence, self._testbed, len(self._defences) == 1) for each in queued]
            with self._hits.counting(), self._window(self._request.duration) as window:
                found.work, in_time = load.timed(self._request.duration, self._fire)
            if in_time:
                break
        self._counted = {each.name: rise(before[each.name], each.counters.read()) for each in prompt}
        for prover, queue in zip(queued, queues, strict=True):
            prover.unjudged(queue.unjudged())
        found.metrics, found.series = window.metrics(found.work), window.series()
        found.saturated = window.saturated()
        found.notes += window.notes()
        if not (in_time or local) and any(prover.spec.kind != "unproven" for prover in self._provers):
            assert load.output
            raise TrialError(f"the load ended after {load.output.seconds:.1f} s, before it could be probed.")

    def _fire(self) -> None:
        for prover in self._provers:
            prover.fire()

    def _prove_in_flows(self, servers: Servers, load: Load) -> None:
        sent = {role: self._found.value("client", f"{way}_bytes") for role, way in WAYS.items()}
        reruns = Reruns(self._testbed, servers, self._job, load, sent, self._found.seconds)
        for prover in self._provers:
            prover.in_flows(reruns)
        self._untimed += reruns.forwarded

    def _account(self) -> None:
        for prover in self._provers:
            defence, moved = prover.defence, self._found.value("client", "bytes")
            if defence.resolved.definition.lag:
                # Counters that are published late cannot be read at the window's edges, so they cover the
                # whole trial.
                whole = moved + self._untimed
                self._counted[defence.name] = defence.counters.published_rise(whole)
                moved = whole if defence.counters.declares("bytes") else moved
            counted = self._counted[defence.name]
            prover.counted(counted)
            self._hits.check_silent(defence.name, counted, probes_refused=not prover.probed)
            accounts.store(self._found, defence, counted, chained=len(self._defences) > 1)
            if not self._job.timed.local:
                prover.gaps += accounts.gaps(self._found, defence.name, counted, moved)

    def _prove_platform(self) -> None:
        for check in self._testbed.checks:
            seen = check.look().strip()
            failure = f"the platform is not in force: it is not true that {check.claim}.{tail(seen, 5)}"
            self._found.require(f"platform: {check.claim}", check.holds(seen), seen[:120], failure)

    def _conclude(self) -> None:
        """A chain is as well proven as its weakest member."""
        statuses, summaries = zip(
            *(each.conclude(self._request.allow_bypass) for each in self._provers), strict=True
        )
        self._found.status = min(statuses, key=WEAKEST_FIRST.index)
        self._found.summary = " ".join(summaries)
