"""A long-running process in a role: a defence or a server."""

from collections.abc import Mapping, Sequence

from tollgate.errors import StartError, TrialError, tail
from tollgate.model import conventions
from tollgate.model.definitions import Ready
from tollgate.testbed.node import Node

LOG_LIMIT = 1 << 18


def place_files(node: Node, files: Mapping[str, bytes]) -> None:
    for path, data in files.items():
        node.write(path, data, 0o755 if data.startswith(b"#!") else 0o644)


class Service:
    """The constructor starts the process, and returns when it is ready."""

    def __init__(self, node: Node, name: str, command: Sequence[str], ready: Ready) -> None:
        self.node = node
        self.name = name
        self._log = f"{conventions.folder(name)}/{name}.log"
        node.call("processes.start", name=name, command=command, log=self._log)
        self.ended = node.submit("processes.wait", name=name)
        wanted = {"pattern": ready.log, "port": ready.port, "timeout": ready.timeout}
        if fault := node.call("processes.await_ready", name=name, log=self._log, **wanted):
            self.stop()
            log = self.log()
            raise StartError(f"{name} {fault}.{tail(log)}", {f"{name}.log": log})

    def require_running(self, subject: str) -> None:
        if self.ended.done():
            raise TrialError(
                f"{subject} exited with status {self.node.result(self.ended)}.{tail(self.log(), 5)}"
            )

    def log(self) -> str:
        return self.node.read(self._log, -LOG_LIMIT)

    def pause(self, paused: bool) -> None:
        self.node.call("processes.pause", name=self.name, paused=paused)

    def stop(self, grace: float = 10) -> None:
        self.node.call("processes.stop", name=self.name, grace=grace)
