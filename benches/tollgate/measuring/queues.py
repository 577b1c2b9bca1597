"""Finds the packets that a netfilter queue let through without asking its defence, as fail-open does.

The kernel has no counter for them, so they are derived from those that it has.
"""

from dataclasses import dataclass

from tollgate.model import conventions
from tollgate.testbed.defence import RunningDefence
from tollgate.testbed.testbed import Testbed

NETLINK_NETFILTER = "12"
OWN_PACKETS = 32  # that the node may send by itself, such as ARP


@dataclass(frozen=True)
class QueueState:
    waiting: int  # packets without a verdict yet
    numbered: tuple[int, ...]  # for each queue, the last packet id; it has 32 bits
    overruns: int  # packets that did not fit in the defence's socket
    dropped: int  # those of the overruns that the kernel dropped


class QueueAccount:
    """Covers the time from its creation to `unjudged`."""

    def __init__(self, defence: RunningDefence, testbed: Testbed, alone: bool) -> None:
        self._defence = defence
        self._testbed = testbed
        # Other defences and real NICs cut GSO packets up after the queue, so more leave than were queued.
        self._comparable = alone and defence.resolved.role == "security" and not testbed.hosts
        # Read the queues before the links here, and after them in `unjudged`. A packet that crosses between
        # two readings then never counts against the defence.
        self._before = self._state()
        self._sent_before = self._sent()

    def _sent(self) -> int:
        return int(self._testbed.traffic("security")["tx_packets"])

    def _state(self) -> QueueState:
        node, position = self._defence.node, self._defence.resolved.position
        rows = sorted(
            list(map(int, line.split()))
            for line in node.read("/proc/net/netfilter/nfnetlink_queue").splitlines()
        )
        queues = [row for row in rows if row[0] // conventions.QUEUES_EACH == position]
        ports = {str(row[1]) for row in queues}
        sockets = map(str.split, node.read("/proc/net/netlink").splitlines())
        return QueueState(
            waiting=sum(row[2] for row in queues),
            numbered=tuple(row[7] for row in queues),
            overruns=sum(int(row[8]) for row in sockets if row[1] == NETLINK_NETFILTER and row[2] in ports),
            dropped=sum(row[6] for row in queues),
        )

    def unjudged(self) -> int:
        """Packets that were forwarded without a verdict."""
        sent = self._sent() - self._sent_before
        before, after = self._before, self._state()
        overruns = after.overruns - before.overruns
        passed = overruns - (after.dropped - before.dropped)
        # A packet that bypasses a full queue, or is never sent to the queue, is in no counter. So compare the
        # packets that left the node with those that were queued.
        if self._comparable:
            ids = zip(before.numbered, after.numbered, strict=False)
            queued = sum((now - then) % (1 << 32) for then, now in ids)
            passed = sent - (before.waiting + queued - overruns)
        return passed if passed > OWN_PACKETS else 0
