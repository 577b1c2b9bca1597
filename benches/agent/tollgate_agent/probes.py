"""Ends of the proof's connections. They count the bytes that arrive, and interpret none.

A group is the connections to one port, by name.
"""

import itertools
import select
import socket
import struct
import time
from collections import Counter, defaultdict
from contextlib import suppress

FILLER = b"tollgate filler\n"

# A defence may remember a blocked flow for minutes, and the kernel would soon choose its port again.
_source_ports = itertools.cycle(range(20000, 32000))

_listeners: dict[int, socket.socket] = {}
_ends: dict[int, dict[str, socket.socket]] = defaultdict(dict)
_received: dict[int, Counter[str]] = defaultdict(Counter)


def listen(port: int, address: str) -> None:
    _listeners[port] = socket.create_server((address, port))


def _keep(port: int, name: str, end: socket.socket, timeout: float) -> socket.socket:
    end.settimeout(timeout)
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Closing then resets the connection, so a stopped probe is not sent again during a later step.
    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    _ends[port][name] = end
    return end


def _from_a_fresh_port() -> socket.socket:
    end = socket.socket()
    for source in itertools.islice(_source_ports, 100):
        with suppress(OSError):
            end.bind(("", source))
            break
    return end


def connect(port: int, address: str, names: list[str], timeout: float) -> dict[str, int]:
    """The source port of each connection."""
    for name in names:
        _keep(port, name, _from_a_fresh_port(), timeout).connect((address, port))
    return {name: end.getsockname()[1] for name, end in _ends[port].items()}


def accept(port: int, sources: dict[str, int], timeout: float) -> None:
    """Names the connections by source port or, behind a proxy that changes the ports, by order."""
    with _listeners.pop(port) as listener:
        listener.settimeout(timeout)
        accepted = [listener.accept() for _ in sources]
    by_source = {source: name for name, source in sources.items()}
    for in_order, (end, (_, source)) in zip(sources, accepted, strict=True):
        _keep(port, by_source.get(source, in_order), end, timeout)


def pair(port: int, name: str, here: tuple[str, int], there: tuple[str, int]) -> None:
    """One end of a probe over UDP."""
    end = _ends[port][name] = socket.socket(type=socket.SOCK_DGRAM)
    end.bind(tuple(here))
    end.connect(tuple(there))


def send(port: int, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        # The answer to an earlier datagram, from a firewall that rejects.
        with suppress(ConnectionRefusedError):
            _ends[port][name].sendall(text.encode())


def fill(port: int, name: str, size: int) -> None:
    _ends[port][name].sendall((FILLER * (size // len(FILLER) + 1))[:size])


def received(port: int, expected: dict[str, int], timeout: float) -> dict[str, int]:
    """Bytes that have arrived on each connection, once the expected ones have or the time is up."""
    deadline = time.monotonic() + timeout
    counts, ends = _received[port], _ends[port]
    live = {end: name for name, end in ends.items()}
    while True:
        waiting = any(counts[name] < size and ends[name] in live for name, size in expected.items())
        ready = select.select(list(live), [], [], max(0, deadline - time.monotonic()) if waiting else 0)[0]
        if not ready:
            return {name: counts[name] for name in ends}
        for end in ready:
            size = 0
            with suppress(ConnectionError):
                size = len(end.recv(1 << 20))
            counts[live[end]] += size
            if not size:
                del live[end]


def close(port: int) -> None:
    if port in _listeners:
        _listeners.pop(port).close()
    for end in _ends.pop(port, {}).values():
        end.close()
    _received.pop(port, None)


CALLS = (listen, connect, accept, pair, send, fill, received, close)
