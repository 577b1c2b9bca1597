"""Ends of the proof's connections. They count the bytes that arrive, and interpret none.

Each call names its group of connections by the port on which the server's agent listens for them.
"""

import itertools
import selectors
import socket
import struct
import time
from collections import Counter, defaultdict
from contextlib import suppress

FILLER = b"tollgate filler\n"
NAME_SIZE = 16

# A defence may remember a blocked flow for minutes, and the kernel would soon choose its port again.
_source_ports = itertools.cycle(range(20000, 32000))

_listeners: dict[int, socket.socket] = {}
_ends: dict[int, dict[str, socket.socket]] = defaultdict(dict)
_received: dict[int, Counter[str]] = defaultdict(Counter)


def filler(size: int) -> bytes:
    return (FILLER * (size // len(FILLER) + 1))[:size]


def listen(port: int, address: str) -> None:
    _listeners[port] = socket.create_server((address, port))


def _keep(port: int, name: str, end: socket.socket, timeout: float) -> socket.socket:
    end.settimeout(timeout)
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Closing then resets the connection, so a stopped probe is not sent again during a later step.
    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    _ends[port][name] = end
    return end


def _from_a_fresh_port(kind: int = socket.SOCK_STREAM) -> socket.socket:
    end = socket.socket(type=kind)
    for source in itertools.islice(_source_ports, 100):
        with suppress(OSError):
            end.bind(("", source))
            break
    return end


def connect(port: int, target: tuple[str, int], names: list[str], timeout: float) -> None:
    """Each connection starts with its name, since a proxy changes their source ports and their order."""
    for name in names:
        end = _keep(port, name, _from_a_fresh_port(), timeout)
        end.connect(tuple(target))
        end.sendall(name.ljust(NAME_SIZE).encode())


def accept(port: int, count: int, timeout: float) -> None:
    with _listeners.pop(port) as listener:
        listener.settimeout(timeout)
        for number in range(count):
            end = _keep(port, str(number), listener.accept()[0], timeout)
            name = end.recv(NAME_SIZE).decode().strip()
            _ends[port][name] = _ends[port].pop(str(number))


def aim(port: int, name: str, target: tuple[str, int]) -> None:
    """The sending end of a probe over UDP."""
    end = _ends[port][name] = _from_a_fresh_port(socket.SOCK_DGRAM)
    end.connect(tuple(target))


def expect(port: int, name: str, address: tuple[str, int]) -> None:
    """The receiving end of a probe over UDP."""
    end = _ends[port][name] = socket.socket(type=socket.SOCK_DGRAM)
    end.bind(tuple(address))


def send(port: int, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        # A firewall that rejected an earlier datagram makes this send fail.
        with suppress(ConnectionRefusedError):
            _ends[port][name].sendall(text.encode())


def fill(port: int, name: str, size: int) -> None:
    _ends[port][name].sendall(filler(size))


def received(port: int, expected: dict[str, int], timeout: float) -> dict[str, int]:
    """Bytes that have arrived on each connection, once the expected ones have or the time is up."""
    deadline = time.monotonic() + timeout
    counts, ends = _received[port], _ends[port]
    with selectors.DefaultSelector() as live:
        keys = {name: live.register(end, selectors.EVENT_READ, name) for name, end in ends.items()}
        while True:
            waiting = any(counts[name] < size and name in keys for name, size in expected.items())
            if not (ready := live.select(max(0, deadline - time.monotonic()) if waiting else 0)):
                return {name: counts[name] for name in ends}
            for key, _ in ready:
                size = 0
                with suppress(ConnectionError):
                    size = len(ends[key.data].recv(1 << 20))
                counts[key.data] += size
                if not size:
                    live.unregister(keys.pop(key.data).fd)


def close(port: int) -> None:
    if port in _listeners:
        _listeners.pop(port).close()
    for end in _ends.pop(port, {}).values():
        end.close()
    _received.pop(port, None)


CALLS = (listen, connect, accept, aim, expect, send, fill, received, close)
