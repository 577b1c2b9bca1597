"""The host lock, which keeps two runs from measuring on one host at the same time.

It is an abstract unix socket: every user can take it, and the kernel frees it when its process ends.
"""

import errno
import socket
import threading
from contextlib import suppress


class Held(Exception):
    """Another process has the lock. The message says what that process is doing."""


def take(name: str, purpose: str) -> socket.socket:
    """Takes the lock, and returns the socket for `release`. Others who ask for it are told `purpose`."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        listener.bind(f"\0{name}")
    except OSError as error:
        holder = "another run"
        with listener, suppress(OSError):
            listener.settimeout(5)
            listener.connect(f"\0{name}")
            holder = listener.recv(4096).decode(errors="replace")
        raise (Held(holder) if error.errno == errno.EADDRINUSE else error) from None

    def tell() -> None:
        with suppress(OSError):
            while True:
                with listener.accept()[0] as asker, suppress(OSError):
                    asker.sendall(purpose.encode(errors="replace"))

    listener.listen()
    threading.Thread(target=tell, daemon=True).start()
    return listener


def release(listener: socket.socket) -> None:
    with listener:
        listener.shutdown(socket.SHUT_RDWR)
