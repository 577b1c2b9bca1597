"""One defence, running on a testbed."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field

from tollgate.errors import StartError, TrialError, listed, tail
from tollgate.model import conventions
from tollgate.model.definitions import CounterSource, Defence
from tollgate.model.job import ResolvedDefence
from tollgate.testbed import nfqueue, readers, rejections, service
from tollgate.testbed.node import Node
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed

STOP_LIMIT = 30


def rise(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float]:
    return {name: count - before.get(name, 0) for name, count in after.items()}


@dataclass
class RunningDefence:
    resolved: ResolvedDefence
    testbed: Testbed
    services: list[Service] = field(default_factory=list)
    startup: float = 0  # seconds from its first command until it was ready
    hung: list[str] = field(default_factory=list)  # the commands that did not end as it stopped
    _last: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.resolved.name

    @property
    def node(self) -> Node:
        return self.testbed.nodes[self.resolved.role]

    def declares(self, counter: str) -> bool:
        return any(counter in source.read for source in self.resolved.definition.counters)

    def _text(self, source: CounterSource) -> str:
        if source.command:
            return self.node.run(*source.command, cwd=conventions.folder(self.name))
        if source.socket:
            return str(
                self.node.call(
                    "files.ask", path=source.socket, send=source.send, timeout=self.testbed.timeout
                )
            )
        return self.node.read(str(source.file))

    def counters(self, *names: str) -> dict[str, float]:
        """Those named, or all."""
        values = {}
        for source in self.resolved.definition.counters:
            wanted = {name: reader for name, reader in source.read.items() if not names or name in names}
            text = self._text(source) if wanted else ""
            for name, reader in wanted.items():
                try:
                    values[name] = readers.number(reader, text)
                except readers.Unreadable as error:
                    raise UnreadableCounter(
                        f"{self.name}'s counter {name} cannot be read: {error}."
                    ) from None
        return values

    def counted_since_last_asked(self, moved: float) -> dict[str, float]:
        """For counters that are published late: their rise, once they cover the last probe.

        Threads publish one by one, so it also waits for the bytes that the workload `moved`.
        """
        lag = self.resolved.definition.lag
        assert lag
        deadline = time.monotonic() + self.testbed.timeout
        goal = self.counters(lag.reaches)[lag.reaches]
        while True:
            try:
                if (values := self.counters())[lag.until] >= goal:
                    counted = rise(self._last, values)
                    whole = "missed" in counted or counted.get("bytes", moved) >= moved
                    if whole or time.monotonic() > deadline:
                        self._last.update(values)
                        return counted
                    time.sleep(0.1)
                    continue
            except UnreadableCounter:
                if time.monotonic() > deadline:
                    raise
            if time.monotonic() > deadline:
                raise TrialError(f"{self.name}'s counters did not catch up with its traffic.")
            time.sleep(0.1)


class UnreadableCounter(TrialError):
    pass


def _launch(resolved: ResolvedDefence, definition: Defence, node: Node) -> Service | None:
    """Runs the setup commands in one role, and starts the defence's process if it has one."""
    try:
        for command in definition.setup:
            output = node.attempt(command, definition.ready.timeout, conventions.folder(resolved.name))
            if output.fault:
                raise StartError(
                    f"{node.name}: {command[0]} {output.fault}.{tail(output.text)}",
                    {f"{resolved.name}.log": output.text},
                )
        return Service(node, resolved.name, definition.start, definition.ready) if definition.start else None
    except StartError as error:
        if rejected := rejections.named(resolved.ruleset, "\n".join(error.logs.values())):
            raise StartError(f"it rejects these rules:{listed(rejected)}", error.logs) from None
        raise


def start(resolved: ResolvedDefence, testbed: Testbed, stack: ExitStack) -> RunningDefence:
    """Closing `stack` stops it, also after a start that failed halfway."""
    running = RunningDefence(resolved, testbed)
    folder = conventions.folder(resolved.name)

    def stop(node: Node, command: list[str], limit: float) -> None:
        if node.attempt(command, limit, folder).status is None:
            running.hung.append(command[0])

    if (role := resolved.definition.proof.role) and role not in resolved.by_role:
        service.place_files(testbed.nodes[role], resolved.files[resolved.role])
    for role, definition in resolved.by_role.items():
        node = testbed.nodes[role]
        node.call("files.remove", path=folder)
        service.place_files(node, resolved.files[role])
        for command in reversed(definition.stop):
            stack.callback(stop, node, command, min(STOP_LIMIT, definition.ready.timeout))
        began = time.monotonic()
        if started := _launch(resolved, definition, node):
            running.services.append(started)
            stack.callback(started.stop)
        running.startup += time.monotonic() - began
        if definition.queues:
            interface = testbed.links[role]["server" if role == "security" else "security"].interface
            stack.enter_context(nfqueue.queued(node, interface, resolved.position, definition.queues))
    return running
