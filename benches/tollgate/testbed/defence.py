"""One defence, running on a testbed."""

import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property

from tollgate.errors import StartError, listed, tail
from tollgate.model import conventions
from tollgate.model.definitions import Defence
from tollgate.model.job import ResolvedDefence
from tollgate.testbed import nfqueue, rejections, service
from tollgate.testbed.counters import Counters
from tollgate.testbed.node import Node
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed

STOP_LIMIT = 30


@dataclass
class RunningDefence:
    resolved: ResolvedDefence
    testbed: Testbed
    services: list[Service] = field(default_factory=list)
    startup: float = 0  # seconds from its first command until it was ready
    hung: list[str] = field(default_factory=list)  # the commands that did not end as it stopped
    marker_sids: set[int] = field(default_factory=set)  # the rules that act on the proof's marker

    @cached_property
    def counters(self) -> Counters:
        return Counters(self.resolved, self.testbed)

    @property
    def name(self) -> str:
        return self.resolved.name

    @property
    def node(self) -> Node:
        return self.testbed.nodes[self.resolved.role]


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
    running.marker_sids.update(resolved.ruleset.marker_sids.values() if resolved.ruleset else ())
    running.counters.reset_logs()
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
