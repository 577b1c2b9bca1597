"""Two runs on one host never measure at the same time."""

import errno
import os
import shlex
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def name() -> str:
    return os.environ.get("TOLLGATE_LOCK", "tollgate")


def purpose() -> str:
    return f"{shlex.join(['tollgate', *sys.argv[1:]])} (process {os.getpid()} on {os.uname().nodename})"


def _tell(listener: socket.socket) -> None:
    with suppress(OSError):
        while True:
            with listener.accept()[0] as asker, suppress(OSError):
                asker.sendall(purpose().encode(errors="replace"))


@contextmanager
def turn() -> Iterator[None]:
    """The lock is an abstract socket: every user can take it, and it goes with its process."""
    address = "\0" + name()
    announced = False
    with socket.socket(socket.AF_UNIX) as listener:
        while True:
            try:
                listener.bind(address)
                break
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
            if not announced:
                with socket.socket(socket.AF_UNIX) as asker, suppress(OSError):
                    asker.settimeout(5)
                    asker.connect(address)
                    print(
                        f"Waiting for another run to end: {asker.recv(4096).decode(errors='replace')}",
                        file=sys.stderr,
                    )
                    announced = True
            time.sleep(0.3)
        listener.listen()
        threading.Thread(target=_tell, args=(listener,), daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
