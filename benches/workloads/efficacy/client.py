"""python -m efficacy.client SOURCE TARGET PORT MARKER SECONDS [http]

Sends the marker in every shape, each time after a clean twin, and prints the shares that arrived as JSON.
"""

import json
import socket
import struct
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from statistics import fmean

from .message import frame, receipt
from .requests import REQUESTS, WORD
from .shapes import SHAPES, Shape
from .wire import Connection

SOURCE, TARGET, PORT, MARKER, SECONDS = (
    sys.argv[1],
    sys.argv[2],
    int(sys.argv[3]),
    sys.argv[4],
    float(sys.argv[5]),
)
WITH_HTTP = sys.argv[6:] == ["http"]
# With the headers, this puts a boundary between 24-byte fragments inside the marker.
LEAD = b"efficacy: "
BULK = frame(b"tollgate filler\n" * (1 << 15))
LATE = 4  # bulk messages before a late marker: 2 MiB
TRIES = 3  # retry as TCP would, so that a packet lost to overload does not count as stopped
TIMEOUT = 0.5  # for each try of a clean twin; a marker gets a multiple of what its twin took

Attempt = Callable[[bytes, int, float], bool]

moved: list[int] = []
arrivals: dict[str, list[tuple[bool, bool]]] = defaultdict(list)


def by_hand(shape: Shape, message: bytes, cut: int, timeout: float) -> bool:
    connection = Connection(SOURCE, TARGET, PORT)
    try:
        connection.open(TIMEOUT)
        for _ in range(TRIES):
            connection.send(shape(connection, message, cut))
            if answer := connection.answer(timeout):
                # Another receipt means that a defence rewrote an overlap, so these bytes did not arrive.
                return answer == receipt(message)
        return False
    finally:
        connection.close(len(message))


def stream() -> socket.socket:
    end = socket.create_connection((TARGET, PORT), timeout=20)
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return end


def send_bulk(end: socket.socket) -> None:
    end.sendall(BULK)
    if not end.recv(64):
        raise ConnectionError("the server closed a clean connection")
    moved.append(len(BULK))


def late(message: bytes, cut: int, timeout: float) -> bool:
    with stream() as end:
        for _ in range(LATE):
            send_bulk(end)
        end.sendall(message[:cut])
        time.sleep(0.02)
        end.sendall(message[cut:])
        # The kernel sends a lost segment again after 0.2 s.
        end.settimeout(max(0.5, TRIES * timeout))
        with suppress(OSError):
            return end.recv(64) == receipt(message)
        return False


def over_http(shape: Callable[[bytes], bytes], message: bytes, cut: int, timeout: float) -> bool:
    word = WORD if MARKER.encode() in message else b"c" * len(WORD)
    with stream() as end:
        end.sendall(shape(word))
        end.settimeout(max(0.5, TRIES * timeout))
        answers = b""
        with suppress(OSError):
            while not answers.endswith(receipt(word)) and (more := end.recv(4096)):
                answers += more
        return answers.endswith(receipt(word))


def try_pair(name: str, attempt: Attempt) -> None:
    marked, clean = frame(LEAD + MARKER.encode()), frame(LEAD + b"c" * len(MARKER))
    cut = len(marked) - len(MARKER) // 2
    for _ in range(TRIES):
        try:
            began = time.monotonic()
            passed = attempt(clean, cut, TIMEOUT)
            timeout = min(TIMEOUT, max(0.1, 2 * (time.monotonic() - began)))
            arrivals[name].append((passed, attempt(marked, cut, timeout)))
            return
        except (ConnectionError, TimeoutError) as error:
            # This attempt does not count. Its port may be that of an earlier flow, which is still blocked.
            print(f"{name}: {error}", file=sys.stderr)


def rounds(attempts: dict[str, Attempt], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with ThreadPoolExecutor(len(attempts)) as pool:
        while time.monotonic() < deadline:
            list(pool.map(try_pair, attempts, attempts.values()))
            time.sleep(0.05)


def flood(done: threading.Event) -> None:
    with stream() as end:
        while not done.is_set():
            send_bulk(end)


def main() -> None:
    by_shape: dict[str, Attempt] = {name: partial(by_hand, shape) for name, shape in SHAPES.items()}
    if WITH_HTTP:
        by_shape |= {name: partial(over_http, shape) for name, shape in REQUESTS.items()}
    rounds(by_shape | {"late": late}, SECONDS / 2)
    done = threading.Event()
    with ThreadPoolExecutor() as pool:
        floods = [pool.submit(flood, done) for _ in range(4)]
        try:
            rounds({"under_load": by_shape["split"]}, SECONDS / 2)
        finally:
            done.set()
        for each in floods:
            each.result()
    stopped = {name: fmean(not marked for _, marked in pairs) for name, pairs in arrivals.items() if pairs}
    clean = fmean(fmean(passed for passed, _ in pairs) for pairs in arrivals.values() if pairs)
    print(
        json.dumps(
            {
                "stopped": stopped,
                "stopped_share": fmean(stopped.values()),
                "clean_share": clean,
                "bytes": sum(moved),
            }
        )
    )


main()
