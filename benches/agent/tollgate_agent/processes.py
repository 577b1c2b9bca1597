"""Runs commands, and keeps services. Each gets a session of its own, so that it can be ended whole."""

import os
import re
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from tollgate_agent import channels

ESTABLISHED, CLOSE_WAIT, LISTEN = "01", "08", "0A"

_services: dict[str, subprocess.Popen[bytes]] = {}
_running: set[subprocess.Popen[bytes]] = set()
_folders: WeakKeyDictionary[subprocess.Popen[bytes], str] = WeakKeyDictionary()


def _spawn(command: list[str], cwd: str, stdin: int, stdout: int, stderr: int) -> subprocess.Popen[bytes]:
    Path(cwd).mkdir(parents=True, exist_ok=True)
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env=os.environ | {"LC_ALL": "C"},
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    _folders[process] = cwd
    return process


def _signal(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)


def _wait(process: subprocess.Popen[bytes], timeout: float) -> bool:
    """Whether it ended in time; if not, it is killed. Popen's own time limit would poll."""
    late = threading.Event()

    def kill() -> None:
        late.set()
        _signal(process, signal.SIGKILL)

    timer = threading.Timer(timeout, kill)
    timer.start()
    process.wait()
    timer.cancel()
    return not late.is_set()


def run(command: list[str], timeout: float, cwd: str = "/") -> dict[str, object]:
    # Memory files instead of pipes, which a child that stays in the background would hold open.
    with (
        os.fdopen(os.memfd_create("stdout"), "w+b") as stdout,
        os.fdopen(os.memfd_create("stderr"), "w+b") as stderr,
    ):
        began = time.monotonic()
        process = _spawn(command, cwd, subprocess.DEVNULL, stdout.fileno(), stderr.fileno())
        _running.add(process)
        in_time = _wait(process, timeout)
        seconds = time.monotonic() - began
        _running.discard(process)
        stdout.seek(0)
        stderr.seek(0)
        return {
            "status": process.returncode if in_time else None,
            "stdout": stdout.read().decode(errors="replace"),
            "stderr": stderr.read().decode(errors="replace"),
            "seconds": seconds,
        }


def start(name: str, command: list[str], log: str, channel: str | None = None) -> int:
    """Starts a service in the folder of its log. With a channel, that is its standard input and output."""
    folder = Path(log).parent
    folder.mkdir(parents=True, exist_ok=True)
    with Path(log).open("wb") as output:
        if channel is None:
            _services[name] = _spawn(
                command, str(folder), subprocess.DEVNULL, output.fileno(), output.fileno()
            )
        else:
            with os.fdopen(channels.connect(channel)) as stream:
                _services[name] = _spawn(
                    command, str(folder), stream.fileno(), stream.fileno(), output.fileno()
                )
    return _services[name].pid


def _states(port: int) -> set[str]:
    """The states of the TCP sockets on a local port."""
    tables = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
    state = re.compile(rf":{port:04X} \w+:\w+ (\w\w) ")
    return {found for table in tables if table.exists() for found in state.findall(table.read_text())}


def await_idle(port: int, timeout: float) -> None:
    """Until a server has closed its connections and listens, or the time is up."""
    deadline = time.monotonic() + timeout
    calm = 0
    # It has to look idle twice, since a server may close its listener just after its last connection.
    while calm < 2 and time.monotonic() < deadline:
        time.sleep(0.005)
        states = _states(port)
        calm = calm + 1 if LISTEN in states and not states & {ESTABLISHED, CLOSE_WAIT} else 0


def await_ready(name: str, log: str, pattern: str | None, port: int | None, timeout: float) -> str | None:
    """None once the service has logged `pattern` and listens on `port`; else what happened instead."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while (ended := _services[name].poll()) is None:
        logged = pattern is None or re.search(pattern, Path(log).read_text(errors="replace"), re.MULTILINE)
        if logged and (port is None or LISTEN in _states(port)):
            return None
        if time.monotonic() > deadline:
            return f"was not ready after {timeout:g} s"
        time.sleep(pause := min(pause * 1.05, 0.05))
    return f"exited with status {ended}"


def pid(name: str) -> int:
    return _services[name].pid


def wait(name: str) -> int:
    return _services[name].wait()


def pause(name: str, paused: bool) -> None:
    _signal(_services[name], signal.SIGSTOP if paused else signal.SIGCONT)


def stop(name: str, grace: float) -> None:
    if process := _services.pop(name, None):
        _signal(process, signal.SIGTERM)
        _signal(process, signal.SIGCONT)
        _wait(process, grace)
        _signal(process, signal.SIGKILL)


def started_in(folder: str) -> list[int]:
    """The services and commands that were started in this folder, and still run."""
    live = [process for process in (*_services.values(), *_running) if process.returncode is None]
    return [process.pid for process in live if _folders[process] == folder]


def sessions_outside(folder: str) -> set[int]:
    """The sessions of the services that were started in another folder."""
    return {process.pid for process in list(_services.values()) if _folders[process] != folder}


def interrupt() -> None:
    """Ends the commands that `run` is waiting for."""
    for process in list(_running):
        _signal(process, signal.SIGKILL)


def stop_all() -> None:
    interrupt()
    for process in list(_services.values()):
        _signal(process, signal.SIGKILL)


CALLS = (run, start, await_ready, await_idle, wait, pause, stop, started_in, interrupt)
