"""Where packets wait: netfilter queues on the way in, and queueing disciplines on the way out."""

import os
import socket
import struct
from collections.abc import Collection, Iterator

from tollgate_agent.counters import Sample, read

NFQUEUE = "/proc/net/netfilter/nfnetlink_queue"

RTM_NEWQDISC, RTM_GETQDISC = 36, 38
NLM_F_REQUEST_DUMP = 0x301
TC_H_ROOT = 0xFFFFFFFF
TCA_STATS = 3
HEADER = struct.Struct("=IHHII")  # nlmsghdr
QDISC = struct.Struct("=4xi4xI4x")  # of tcmsg: ifindex, parent
STATS = struct.Struct("=12xI12xI")  # of tc_stats: drops, qlen


def _records(data: bytes, head: str) -> Iterator[tuple[int, bytes]]:
    """Netlink's messages and attributes start with a length and a type, and are padded to four bytes."""
    while data:
        size, kind = struct.unpack_from(head, data)
        yield kind, data[struct.calcsize(head) : size]
        data = data[(size + 3) & ~3 :]


def _root_qdiscs(links: Collection[int]) -> Iterator[tuple[int, ...]]:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
        kernel.send(
            HEADER.pack(HEADER.size + QDISC.size, RTM_GETQDISC, NLM_F_REQUEST_DUMP, 0, 0) + bytes(QDISC.size)
        )
        while True:
            for kind, body in _records(kernel.recv(1 << 16), "=IH10x"):
                if kind != RTM_NEWQDISC:
                    return
                link, parent = QDISC.unpack_from(body)
                if link in links and parent == TC_H_ROOT:
                    yield STATS.unpack_from(dict(_records(body[QDISC.size :], "=HH"))[TCA_STATS])


def sample(interfaces: Collection[str]) -> Sample:
    qdiscs = list(_root_qdiscs([socket.if_nametoindex(name) for name in interfaces]))
    # The file appears with the kernel's module.
    queues = [line.split() for line in read(NFQUEUE).splitlines()] if os.access(NFQUEUE, os.R_OK) else []
    return {
        "queue_rx": sum(int(row[2]) for row in queues),
        "queue_rx_drops": sum(int(row[5]) + int(row[6]) for row in queues),
        "queue_tx": sum(length for _, length in qdiscs),
        "queue_tx_drops": sum(drops for drops, _ in qdiscs),
    }
