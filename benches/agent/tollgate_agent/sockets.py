"""Duplicates of the IP sockets that a workload's processes hold."""

import ctypes
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address
from pathlib import Path

from tollgate_agent import processes
from tollgate_agent.counters import PF_KTHREAD, TICK, read

PIDFD_GETFD = 438  # the system call
ESTABLISHED, CLOSE_WAIT, LISTEN = 1, 8, 10
TCP_INFO = struct.Struct("=B43xI4xI64xQQ20xI40xQQ")  # the fields of TcpInfo, in struct tcp_info

Address = tuple[str, int]

_libc = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class TcpInfo:
    state: int
    since_sent: int  # milliseconds since it last sent data
    since_received: int
    acknowledged: int  # bytes
    received: int
    data_segments: int  # that it has sent
    sent: int  # bytes, retransmissions included
    retransmitted: int


@dataclass(frozen=True)
class Holder:
    pid: int
    started: float  # on CLOCK_BOOTTIME
    running: bool  # whether its main thread is on a CPU, or waits for one
    descriptors: dict[str, int]  # by socket inode


def tcp_info(end: socket.socket) -> TcpInfo:
    return TcpInfo(*TCP_INFO.unpack(end.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, TCP_INFO.size)))


def _plain(name: Address) -> Address:
    """A dual-stack socket gives IPv4 addresses in their mapped form."""
    address = ip_address(name[0])
    return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address), name[1]


def local(end: socket.socket) -> Address:
    return _plain(end.getsockname())


def peer(end: socket.socket) -> Address | None:
    try:
        return _plain(end.getpeername())
    except OSError:
        return None


def holders(folder: str) -> Iterator[Holder]:
    """The role's processes that hold a socket, without the agent and the services of other entries."""
    others = processes.sessions_outside(folder)
    for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):  # noqa: PTH208 (pathlib is slower)
        with suppress(OSError):
            fields = read(f"/proc/{pid}/stat").rpartition(")")[2].split()
            if pid in (1, os.getpid()) or int(fields[6]) & PF_KTHREAD or int(fields[3]) in others:
                continue
            descriptors = {}
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    if (target := str(link.readlink())).startswith("socket:"):
                        descriptors[target] = int(link.name)
            if descriptors:
                yield Holder(pid, int(fields[19]) * TICK, fields[0] == "R", descriptors)


def _duplicates(holder: Holder) -> Iterator[socket.socket]:
    process = os.pidfd_open(holder.pid)
    try:
        for number in holder.descriptors.values():
            # It fails for a descriptor that has been closed since, or that is now a file's.
            if (duplicate := _libc.syscall(PIDFD_GETFD, process, number, 0)) >= 0:
                try:
                    end = socket.socket(fileno=duplicate)
                except OSError:
                    os.close(duplicate)
                else:
                    yield end
    finally:
        os.close(process)


def of_workload(folder: str, protocol: int) -> Iterator[socket.socket]:
    """Those that can reach another role. Each is closed after its turn, unless you `keep` it."""
    seen = set()
    for holder in holders(folder):
        with suppress(ProcessLookupError):
            for end in _duplicates(holder):
                with end:
                    inode = os.fstat(end.fileno()).st_ino
                    internet = end.family in (socket.AF_INET, socket.AF_INET6) and end.type != socket.SOCK_RAW
                    if internet and end.proto == protocol and inode not in seen:
                        seen.add(inode)
                        if not ip_address((peer(end) or local(end))[0]).is_loopback:
                            yield end


def keep(end: socket.socket) -> socket.socket:
    """Not `end.dup()`, which would clear O_NONBLOCK for the workload too."""
    return socket.socket(fileno=os.dup(end.fileno()))


def reset(end: socket.socket) -> None:
    """Ends a TCP connection for every process that holds it, and discards what it has not sent."""
    with suppress(OSError):
        end.shutdown(socket.SHUT_RD)  # wakes whoever waits on it
    # connect(2) with AF_UNSPEC dissolves the connection.
    _libc.connect(end.fileno(), bytes(16), 16)
