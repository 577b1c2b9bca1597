"""The namespaces that hold a run.

The harness itself stays an ordinary process of the user. Whatever needs privilege is done by an agent that is
the first process of a PID namespace and exits when its control channel closes. The kernel then ends every
process, link and mount inside, however the harness ended.
"""

import errno
import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from tollgate import cache, tree
from tollgate.errors import TollgateError
from tollgate.host import privilege
from tollgate.host.privilege import NAMESPACES
from tollgate.testbed.node import CALL_TIMEOUT, Node

LEAST_SPACE = 16 << 20
AGENT = ("env", f"PYTHONPATH={tree.AGENT}", sys.executable, "-BsS", "-m", "tollgate_agent")

# Runs the agent, and then deletes its files. This shell has the agent's privilege, and survives the harness.
SWEEP = 'scratch=$1 sockets=$2; shift 2; "$@"; rm -rf "$scratch" "$sockets"'


class ControlSocket:
    """A unix socket that one agent connects to, once."""

    def __init__(self, path: Path) -> None:
        self.path = str(path)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.path)
        self._listener.listen(1)

    def answer(self, name: str, log: Callable[[], str], ended: Callable[[], bool]) -> Node:
        with self._listener:
            self._listener.settimeout(0.1)
            for _ in range(int(CALL_TIMEOUT * 10)):
                with suppress(TimeoutError):
                    return Node(name, self._listener.accept()[0], log)
                if ended():
                    break
        # Return a channel that is already closed, so that the error is the same as for an agent that dies
        # early.
        ours, theirs = socket.socketpair()
        theirs.close()
        return Node(name, ours, log)


class RunNamespaces:
    """The namespaces of a whole run. `host` is their agent, which sees the host's counters."""

    def __init__(self, stack: ExitStack, why_root: Sequence[str] = ()) -> None:
        if not why_root and not privilege.user_namespaces_work():
            why_root = [privilege.NO_NAMESPACES]
        self.root = privilege.needed(why_root) == "root"
        self.scratch = stack.enter_context(cache.scratch())
        # Not in the cache, since a socket's path has to be short and fit on QEMU's command line.
        self._sockets = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tollgate-", dir="/tmp")))
        self._numbers = itertools.count()
        control, log = self.control_socket(), self.scratch / "host.log"
        command = [
            *privilege.prefix(why_root),
            "sh",
            "-c",
            SWEEP,
            "sh",
            str(self.scratch),
            str(self._sockets),
        ]
        command += ["unshare", *NAMESPACES, *AGENT, "--port", control.path]
        with log.open("wb") as output:
            # The agent gets a process group of its own, so that Ctrl-C reaches only the harness.
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0
            )
        stack.callback(process.wait)
        self.host = control.answer("host", _reader(log), lambda: process.poll() is not None)
        stack.callback(self.host.close)
        self.host.hello()
        stack.enter_context(self._explaining())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """The scratch folder vanishes when the host's agent ends. Report that, and not the missing file."""
        try:
            yield
        except FileNotFoundError:
            self.host.run("true")
            raise

    def require_space(self) -> None:
        """The roles keep their data and logs on the cache's disk."""
        if shutil.disk_usage(self.scratch).free < LEAST_SPACE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(cache.root()))

    def control_socket(self) -> ControlSocket:
        return ControlSocket(self._sockets / str(next(self._numbers)))

    @contextmanager
    def boot(self) -> Iterator["BootNamespaces"]:
        """Fresh namespaces for one boot."""
        name = f"boot{next(self._numbers)}"
        (folder := self.scratch / name).mkdir()
        control, log = self.control_socket(), folder / "agent.log"
        ended = launch(self.host, name, ["unshare", *NAMESPACES, *AGENT], str(log), control.path)
        node = control.answer("host", _reader(log), ended.done)
        try:
            node.hello()
            with ExitStack() as outside:
                yield BootNamespaces(node, folder, self.control_socket, outside)
        finally:
            node.close()
            with suppress(TollgateError):
                self.host.call("processes.stop", name=name, grace=2)
                self.host.run("rm", "-rf", str(folder))


class BootNamespaces:
    """The namespaces of one boot. `node` is their agent, which makes the links and starts the roles."""

    def __init__(
        self, node: Node, folder: Path, control_socket: Callable[[], ControlSocket], outside: ExitStack
    ) -> None:
        self.node = node
        self.folder = folder
        self.control_socket = control_socket
        self.outside = outside  # holds processes outside these namespaces, and is closed with the boot


def launch(
    node: Node, name: str, command: Sequence[str], log: str, channel: str | None = None
) -> Future[Any]:
    """Starts a process. The result is its exit status."""
    node.call("processes.start", name=name, command=command, log=log, channel=channel)
    return node.submit("processes.wait", name=name)


def _reader(log: Path) -> Callable[[], str]:
    return lambda: log.read_text(errors="replace") if log.exists() else ""
