"""The workloads' servers. One starts, and loads its data, once for each boot."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tollgate import interrupts
from tollgate.errors import NodeError, TrialError, WorkloadError
from tollgate.model import conventions
from tollgate.model.definitions import ENDS, Flow
from tollgate.model.job import Job
from tollgate.testbed import service
from tollgate.testbed.node import Node
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed

PREPARE_LIMIT = 3600


@dataclass(frozen=True)
class Started:
    recipe: object
    flows: frozenset[Flow]
    server: Service | None


@contextmanager
def as_workload() -> Iterator[None]:
    """Reports a failure inside the block as the workload's, unless a whole role has gone."""
    try:
        yield
    except NodeError:
        raise
    except TrialError as error:
        raise WorkloadError(str(error)) from None


class Servers:
    def __init__(self, testbed: Testbed) -> None:
        self._testbed = testbed
        self._started: dict[str, Started] = {}
        self._uploaded: set[str] = set()
        self.interrupted: set[str] = set()  # the servers whose last client was killed

    @contextmanager
    def serving(
        self, job: Job, wrap: Sequence[str], watch: Callable[[], None] | None = None
    ) -> Iterator[Service | None]:
        """Between its trials a server is paused, so that its housekeeping falls into no other's window.

        `watch` is called every second while the server is prepared and loaded, and may raise.
        """
        workload = job.timed
        recipe = (job.files, workload.prepare, wrap, workload.server, workload.load)
        started = self._started.get(job.name)
        try:
            if started is None or started.recipe != recipe:
                with as_workload():
                    started = self._start(job, wrap, recipe, watch)
            elif started.server:
                started.server.pause(False)
            yield started.server
        except TrialError:
            with suppress(TrialError):
                self.stop(job.name)
            raise
        finally:
            if (started := self._started.get(job.name)) and started.server and not interrupts.seen():
                started.server.pause(True)

    def stop_all(self) -> None:
        for name in list(self._started):
            self.stop(name)

    def stop(self, name: str) -> None:
        self.interrupted.discard(name)
        if (started := self._started.pop(name, None)) and started.server:
            started.server.stop()

    def _upload(self, job: Job) -> None:
        """Sends each converted file once for each boot. Its path holds its hash, so it cannot be stale."""
        paths = job.converted.keys() - self._uploaded

        def send(node: Node) -> None:
            for path in paths:
                node.upload(path, job.converted[path])
                # Otherwise the kernel would write it to the disk during a trial.
                node.run("sync", path, timeout=PREPARE_LIMIT)

        with ThreadPoolExecutor() as pool:
            list(pool.map(send, (self._testbed.nodes[role] for role in ENDS)))
        self._uploaded |= paths

    def _start(
        self, job: Job, wrap: Sequence[str], recipe: object, watch: Callable[[], None] | None
    ) -> Started:
        workload, folder = job.timed, conventions.folder(job.name)
        client, server = self._testbed.nodes["client"], self._testbed.nodes["server"]
        for name, other in list(self._started.items()):
            if name == job.name or not other.flows.isdisjoint(workload.all_flows):
                self.stop(name)
        for node in (client, server):
            service.place_files(node, job.files)
        self._upload(job)
        ready = workload.ready.model_copy(update={"port": workload.ready.port or workload.port})
        for command in workload.prepare:
            server.run(*command, cwd=folder, timeout=PREPARE_LIMIT, watch=watch)
        running = Service(server, job.name, [*wrap, *workload.server], ready) if workload.server else None
        started = self._started[job.name] = Started(recipe, frozenset(workload.all_flows), running)
        for command in workload.load:
            client.run(*command, cwd=folder, timeout=PREPARE_LIMIT, watch=watch)
        return started
