"""The harness's end of the control channel to one agent."""

import base64
import itertools
import json
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from tollgate.errors import NodeError, TrialError, tail

# How long an agent may take over a call, beyond what the call itself waits for.
CALL_TIMEOUT = 60.0
UPLOAD_PART = 1 << 20


@dataclass(frozen=True)
class Output:
    status: int | None  # None: it was killed at its time limit
    stdout: str
    stderr: str
    seconds: float

    @property
    def text(self) -> str:
        return self.stdout + self.stderr

    @property
    def fault(self) -> str | None:
        if self.status is None:
            return f"hung, and was ended after {self.seconds:.0f} s"
        return f"exited with status {self.status}" if self.status else None


class Node:
    """One agent: a role, or the machine that the roles run on."""

    def __init__(self, name: str, connection: socket.socket, console: Callable[[], str]) -> None:
        self.name = name
        self.placeholders: Mapping[bytes, bytes] = {}  # replaced in every command and file that it is sent
        self._connection = connection
        self._console = console
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._gone = False
        self._hello: Future[Any] = Future()
        self._pending: dict[int, Future[Any]] = {0: self._hello}
        threading.Thread(target=self._receive, args=(connection.makefile("rb"),), daemon=True).start()

    def _receive(self, replies: BinaryIO) -> None:
        with replies, suppress(OSError, ValueError):
            for line in replies:
                reply = json.loads(line)
                future = self._pending.pop(reply["id"])
                if "error" in reply:
                    future.set_exception(TrialError(f"{self.name}: {reply['error']}"))
                else:
                    future.set_result(reply["result"])
        with self._lock:
            self._gone = True
            for future in self._pending.values():
                future.set_exception(EOFError())

    def hello(self, timeout: float = 0) -> dict[str, Any]:
        """The agent's first message: its kernel release and its number of CPUs."""
        return dict(self.result(self._hello, timeout))

    def _filled(self, data: bytes) -> bytes:
        for placeholder, value in self.placeholders.items():
            data = data.replace(placeholder, value)
        return data

    def submit(self, call: str, **args: object) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            if self._gone:
                future.set_exception(EOFError())
                return future
            self._pending[number := next(self._ids)] = future
            with suppress(OSError):
                message = json.dumps({"id": number, "call": call, "args": args}).encode()
                self._connection.sendall(self._filled(message) + b"\n")
        return future

    def result(self, future: Future[Any], timeout: float = 0) -> Any:
        try:
            return future.result(timeout + CALL_TIMEOUT)
        except (EOFError, TimeoutError) as error:
            if not self._hello.done() or self._hello.exception():
                cause = "did not start"
            else:
                cause = "has ended" if isinstance(error, EOFError) else "no longer answers"
            log = tail(self._console())
            raise NodeError(f"the {self.name} role {cause}.{log and ' The end of its log:'}{log}") from None

    def call(self, call: str, **args: Any) -> Any:
        return self.result(self.submit(call, **args), args.get("timeout", 0))

    def attempt(
        self,
        command: Sequence[str],
        timeout: float = 120,
        cwd: str = "/",
        watch: Callable[[], None] | None = None,
    ) -> Output:
        """`watch` is called every second. If it raises, the command is killed."""
        call = self.submit("processes.run", command=command, timeout=timeout, cwd=cwd)
        deadline = time.monotonic() + timeout
        try:
            while watch and not wait([call], 1).done and time.monotonic() < deadline:
                watch()
        except TrialError:
            self.submit("processes.interrupt")
            raise
        return Output(**self.result(call, 0 if watch else timeout))

    def run(
        self, *command: str, timeout: float = 120, cwd: str = "/", watch: Callable[[], None] | None = None
    ) -> str:
        """The standard output of a command that has to succeed."""
        output = self.attempt(command, timeout, cwd, watch)
        if output.fault:
            raise TrialError(f"{self.name}: {command[0]} {output.fault}.{tail(output.text)}")
        return output.stdout

    def shell(self, script: str, *arguments: str) -> str:
        """Several commands in one call, which matters under emulation. Values go in `arguments`."""
        return self.run("sh", "-ec", script, "sh", *arguments)

    def write(self, path: str, data: bytes, mode: int = 0o644) -> None:
        self.call("files.write", path=path, base64=base64.b64encode(self._filled(data)).decode(), mode=mode)

    def upload(self, path: str, file: Path) -> None:
        """For a file of any size, in parts. A few are under way at once, so that both ends keep busy."""
        pending: deque[Future[Any]] = deque()
        with file.open("rb") as source:
            while part := source.read(UPLOAD_PART):
                data, offset = base64.b64encode(part).decode(), source.tell() - len(part)
                pending.append(self.submit("files.write_at", path=path, offset=offset, base64=data))
                if len(pending) > 2:
                    self.result(pending.popleft())
        for each in pending:
            self.result(each)

    def read(self, path: str, offset: int = 0) -> str:
        return str(self.call("files.read", path=path, offset=offset))

    def close(self) -> None:
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        self._connection.close()
