"""Writes the proof's marker into the workload's own TCP connections and UDP flows."""

import fcntl
import os
import random
import socket
import struct
import termios
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tollgate_agent import counters, sockets
from tollgate_agent.probes import filler

BLOCKS = 8  # for each flow, so that a defence that samples packets lets one through
FLOWS = 4  # for each server port, so that one that samples flows does
TLS_RECORD = 1 << 14


@dataclass
class Marked:
    end: socket.socket
    size: int  # of a block
    position: int = 0  # a point in the stream that lies behind the first block


_marked: list[Marked] = []


def _blocks(text: str, size: int, first: int, tls: bool) -> Iterator[bytes]:
    """Blocks of `size` bytes with the text at the end, at the start and at random places, from the `first`.

    The text stands twice, so that one copy stays whole wherever a packet ends.
    """
    marker = text.encode() * 2
    room = max(0, (min(size, TLS_RECORD) if tls else size) - len(marker))
    places = [room, 0, *(random.randint(0, room) for _ in range(BLOCKS - 2))]
    for place in places[first:] + places[:first]:
        block = filler(place) + marker + filler(room - place)
        # Outside a record, a TLS parser would drop the block as malformed, and no rule would see it.
        yield struct.pack("!BHH", 23, 0x0303, len(block)) + block if tls else block


def _send(end: socket.socket, block: bytes, deadline: float) -> None:
    """Competes with the workload for room in the send buffer. MSG_EOR keeps blocks in separate packets."""
    while block:
        try:
            block = block[end.send(block, socket.MSG_DONTWAIT | socket.MSG_EOR | socket.MSG_NOSIGNAL) :]
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.0005)


def _write(marked: Marked, text: str, first: int, tls: bool, padding: int, timeout: float) -> None:
    # A flow that the first block has stopped may never have room for the others.
    deadline = time.monotonic() + timeout
    with suppress(OSError):
        marked.end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for block in _blocks(text, marked.size, first, tls):
            _send(marked.end, block, deadline)
            if not marked.position:
                (queued,) = struct.unpack("i", fcntl.ioctl(marked.end, termios.TIOCOUTQ, bytes(4)))
                marked.position = sockets.tcp_info(marked.end).acknowledged + queued
        _send(marked.end, filler(padding), deadline)


def _deepest(folder: str, serving: bool, idle: float) -> Iterator[tuple[int, socket.socket]]:
    """For each server port, the connections that have carried most, among those in use within `idle` s."""
    by_port: dict[int, list[tuple[int, socket.socket]]] = defaultdict(list)
    for end in sockets.of_workload(folder, socket.IPPROTO_TCP):
        state, peer = sockets.tcp_info(end), sockets.peer(end)
        active = min(state.since_sent, state.since_received) <= 1000 * idle
        if peer and state.state == sockets.ESTABLISHED and active:
            kept = by_port[(sockets.local(end) if serving else peer)[1]]
            kept.append((state.acknowledged + state.received, end.dup()))
            kept.sort(key=lambda each: -each[0])
            if len(kept) > FLOWS:
                kept.pop()[1].close()
    return ((port, end) for port, kept in by_port.items() for _, end in kept)


def mark_tcp(
    folder: str, serving: bool, text: str, size: int, tls: bool, padding: int, idle: float, timeout: float
) -> list[dict[str, float]]:
    """Marks the workload's busiest connections, in blocks of at least `size` bytes, and holds them open."""
    began = time.monotonic()
    found: list[dict[str, float]] = []
    # A connection may last less than a millisecond, so it can take many looks to catch one.
    while not found and (waited := time.monotonic() - began) < timeout:
        for port, end in _deepest(folder, serving, idle + waited):
            state = sockets.tcp_info(end)
            marked = Marked(end, max(size, state.sent // max(1, state.data_segments)))
            _write(marked, text, len(found) % BLOCKS, tls, padding, timeout / 20)
            if marked.position:
                _marked.append(marked)
                found.append({"port": port, "depth": state.acknowledged, "inode": _inode(end)})
            else:
                end.close()
        time.sleep(0.001)
    return found


def _inode(end: socket.socket) -> int:
    return os.fstat(end.fileno()).st_ino


def connections(folder: str) -> list[int]:
    """The inodes of the workload's TCP sockets. One that is still there later belongs to a long flow."""
    return [_inode(end) for end in sockets.of_workload(folder, socket.IPPROTO_TCP)]


def mark_again(text: str, tls: bool, padding: int, timeout: float) -> None:
    for number, marked in enumerate(_marked):
        _write(marked, text, number % BLOCKS, tls, padding, timeout / 20)


def unsent() -> int:
    """How many marked connections are open, and still have their first marker in the send buffer."""
    states = ((sockets.tcp_info(marked.end), marked.position) for marked in _marked)
    return sum(
        state.state in (sockets.ESTABLISHED, sockets.CLOSE_WAIT)
        and state.sent - state.retransmitted < position - 1
        for state, position in states
    )


def udp_ends(folder: str) -> list[tuple[sockets.Address, sockets.Address | None]]:
    """The local address of each UDP socket of the workload, and its peer if it is connected."""
    ends = (
        (sockets.local(end), sockets.peer(end)) for end in sockets.of_workload(folder, socket.IPPROTO_UDP)
    )
    return [(local, peer) for local, peer in ends if local[1]]


def mark_udp(flows: list[tuple[sockets.Address, sockets.Address]], text: str, size: int) -> None:
    """Sends marked datagrams in each flow. Only a raw socket can share the workload's source port."""
    for number, (source, destination) in enumerate(flows):
        with socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_UDP) as raw:
            raw.bind((source[0], 0))
            for block in _blocks(text, size, number % BLOCKS, tls=False):
                header = struct.pack("!4H", source[1], destination[1], 8 + len(block), 0)
                with suppress(OSError):  # a full queue, or a firewall's answer to an earlier datagram
                    raw.sendto(header + block, (destination[0], 0))


def traffic(interfaces: list[str]) -> dict[str, float]:
    """The links' counters, and the packets that TCP and UDP have sent and received."""
    snmp = counters.read("/proc/net/snmp").splitlines()
    found = counters.network(interfaces)
    for protocol, label, unit in (("tcp", "Tcp:", "Segs"), ("udp", "Udp:", "Datagrams")):
        row = dict(zip(*(line.split() for line in snmp if line.startswith(label)), strict=True))
        found[protocol] = int(row[f"In{unit}"]) + int(row[f"Out{unit}"])
    return found


def await_quiet(interfaces: list[str], pause: float, timeout: float) -> None:
    """Until the links have carried nothing for `pause` seconds, or the time is up."""
    deadline, before = time.monotonic() + timeout, None
    while before != (before := counters.network(interfaces)) and time.monotonic() < deadline:
        time.sleep(pause)


def release() -> None:
    """Resets the marked connections, or TCP would send their markers again during a later step."""
    while _marked:
        with _marked.pop().end as end:
            sockets.reset(end)


def recover(folder: str, age: float, timeout: float) -> bool:
    """Resets a server's connections, since a blocked flow does not tell it that its client has gone.

    Returns whether the server is then as it was `age` seconds ago: it has closed those connections, it
    sleeps, and no process that it has started since holds a socket of its own.
    """
    since = time.clock_gettime(time.CLOCK_BOOTTIME) - age
    for end in sockets.of_workload(folder, socket.IPPROTO_TCP):
        if sockets.peer(end):
            sockets.reset(end)
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        holders = list(sockets.holders(folder))
        inherited = {inode for each in holders if each.started < since for inode in each.descriptors}
        ends = sockets.of_workload(folder, socket.IPPROTO_TCP)
        closed = all(sockets.tcp_info(end).state == sockets.LISTEN for end in ends)
        if closed and all(inherited.issuperset(each.descriptors) and not each.running for each in holders):
            return bool(holders)
        time.sleep(0.01)
    return False


CALLS = (
    mark_tcp,
    connections,
    mark_again,
    unsent,
    udp_ends,
    mark_udp,
    traffic,
    await_quiet,
    release,
    recover,
)
