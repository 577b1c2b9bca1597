"""Writes the proof's marker into the workload's own TCP connections and UDP flows."""

import fcntl
import os
import random
import socket
import struct
import termios
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tollgate_agent import counters, sockets
from tollgate_agent.probes import filler

BLOCKS = 8  # for each flow, so that a defence that samples packets lets one through
FLOWS = 4  # for each server port, so that a defence that samples flows lets a marker through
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


@dataclass(frozen=True)
class Choice:
    """Which connections to mark. All ports are the server's."""

    folder: str  # the workload's
    serving: bool  # whether this is the server's role
    idle: float  # seconds without data, after which a connection counts as idle
    only: list[int]  # empty for all
    skip: list[int]
    awaited: list[int]  # worth a short wait for a connection


def _deepest(choice: Choice, done: set[int], waited: float) -> dict[int, list[socket.socket]]:
    """By server port, the active connections that have carried most. A port with only idle ones has none."""
    by_port: dict[int, list[tuple[int, socket.socket]]] = {}
    for end in sockets.of_workload(choice.folder, socket.IPPROTO_TCP):
        state, peer = sockets.tcp_info(end), sockets.peer(end)
        if not peer or state.state != sockets.ESTABLISHED:
            continue
        port = (sockets.local(end) if choice.serving else peer)[1]
        if port in done or port in choice.skip or (choice.only and port not in choice.only):
            continue
        kept = by_port.setdefault(port, [])
        if min(state.since_sent, state.since_received) <= 1000 * (choice.idle + waited):
            kept.append((state.acknowledged + state.received, sockets.keep(end)))
            kept.sort(key=lambda each: -each[0])
            if len(kept) > FLOWS:
                kept.pop()[1].close()
    return {port: [end for _, end in kept] for port, kept in by_port.items()}


def mark_tcp(
    choice: dict[str, Any], text: str, size: int, tls: bool, padding: int, timeout: float
) -> list[dict[str, int]]:
    """Marks the workload's busiest connections, in blocks of at least `size` bytes, and holds them open."""
    chosen, began = Choice(**choice), time.monotonic()
    found: list[dict[str, int]] = []
    # A connection may last less than a millisecond, so it can take many looks to catch one.
    while (waited := time.monotonic() - began) < timeout / (8 if found else 1):
        live = _deepest(chosen, {flow["port"] for flow in found}, waited)
        for port, end in ((port, end) for port, ends in live.items() for end in ends):
            state = sockets.tcp_info(end)
            marked = Marked(end, max(size, state.sent // max(1, state.data_segments)))
            _write(marked, text, len(found) % BLOCKS, tls, padding, timeout / 20)
            if marked.position:
                _marked.append(marked)
                found.append({"port": port, "depth": state.acknowledged, "inode": _inode(end)})
            else:
                end.close()
        idle = (port for port, ends in live.items() if not ends)
        if found and {*idle, *(flow["port"] for flow in found)}.issuperset(chosen.awaited):
            break
        time.sleep(0.001)
    return found


def _inode(end: socket.socket) -> int:
    return os.fstat(end.fileno()).st_ino


def connections(folder: str) -> list[int]:
    """The inodes of the workload's TCP sockets. One that is still there later belongs to a long flow."""
    return [_inode(end) for end in sockets.of_workload(folder, socket.IPPROTO_TCP)]


def open_requests(folder: str) -> None:
    """Sends one byte on each connection that has sent nothing, so that the server waits for the rest."""
    for end in sockets.of_workload(folder, socket.IPPROTO_TCP):
        state = sockets.tcp_info(end)
        if state.state == sockets.ESTABLISHED and not state.sent:
            with suppress(OSError):
                end.send(b"G", socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL)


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
    open_requests,
    mark_again,
    unsent,
    udp_ends,
    mark_udp,
    traffic,
    await_quiet,
    release,
    recover,
)
