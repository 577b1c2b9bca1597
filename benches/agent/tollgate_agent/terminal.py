"""One interactive command, on a pseudo-terminal or on plain streams."""

import binascii
import os
import select
import socket
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

_process: subprocess.Popen[bytes]
_line: int


def start(command: list[str], cwd: str, environment: dict[str, str], size: list[int] | None) -> None:
    """Starts the command: on a pseudo-terminal if `size` is given, and otherwise on a socket."""
    global _process, _line
    _line, far = os.openpty() if size else (end.detach() for end in socket.socketpair())
    if size:
        resize(size)
    Path(cwd).mkdir(parents=True, exist_ok=True)
    _process = subprocess.Popen(
        ["setsid", *(["--ctty"] if size else []), *command],
        cwd=cwd,
        env=os.environ | environment,
        stdin=far,
        stdout=far,
        stderr=far,
    )
    os.close(far)


def resize(size: list[int]) -> None:
    termios.tcsetwinsize(_line, (size[0], size[1]))


def write(base64: str) -> None:
    """Writes to the command's input. Without a terminal, empty data closes that input."""
    data = memoryview(binascii.a2b_base64(base64))
    with suppress(OSError):
        if not data:
            with socket.socket(fileno=os.dup(_line)) as line:
                line.shutdown(socket.SHUT_WR)
        while data:
            data = data[os.write(_line, data) :]


def read() -> dict[str, object]:
    """Waits briefly for output. Returns it, and the exit status once no more is to come."""
    status = _process.poll()
    data = b""
    # select() cannot take a descriptor above 1023, and perf events use many on a large host.
    output = select.poll()
    output.register(_line, select.POLLIN)
    if output.poll(200 if status is None else 0):
        with suppress(OSError):
            data = os.read(_line, 1 << 16)
        if not data:
            with suppress(subprocess.TimeoutExpired):
                status = _process.wait(0.2)
    return {"base64": binascii.b2a_base64(data).decode(), "status": None if data else status}


CALLS = (start, resize, write, read)
