"""The iptables rules that send forwarded packets to a defence's netfilter queues."""

from collections.abc import Iterator
from contextlib import contextmanager

from tollgate.model import conventions
from tollgate.testbed.node import Node

# A packet that a queue accepts skips the rest of its table, so each defence of a chain has its own table.
TABLES = ("mangle", "filter", "security")
CHAIN = "tollgate-queues"
HASH_SEED = 0x746F6C6C


def _spread(first: int, count: int) -> list[str]:
    """NFQUEUE's own --queue-balance hashes addresses only, and all our flows have the same two.

    HMARK hashes the ports too, and gives both directions of a flow the same mark.
    """
    hashing = f"--hmark-tuple src,dst,sport,dport,proto --hmark-rnd {HASH_SEED} --hmark-mod {count}"
    return [
        f"-j HMARK {hashing} --hmark-offset 0",
        *(f"-m mark --mark {mark} -j NFQUEUE --queue-num {first + mark}" for mark in range(count)),
    ]


@contextmanager
def queued(node: Node, interface: str, position: int, count: int) -> Iterator[None]:
    """Matches on `interface` alone, since the node's other side may be a tunnel's device."""
    table, first = TABLES[position], position * conventions.QUEUES_EACH
    if count == 1:
        target, create, delete = f"NFQUEUE --queue-num {first}", [], []
    else:
        target = CHAIN
        create = [f"-N {CHAIN}", *(f"-A {CHAIN} {rule}" for rule in _spread(first, count))]
        delete = [f"-F {CHAIN}", f"-X {CHAIN}"]
    jumps = [f"FORWARD {way} {interface} -j {target}" for way in ("-i", "-o")]

    def commit(commands: list[str]) -> None:
        node.shell('printf "%s\\n" "$@" | iptables-restore --noflush', f"*{table}", *commands, "COMMIT")

    commit([*create, *(f"-A {jump}" for jump in jumps)])
    try:
        yield
    finally:
        commit([*(f"-D {jump}" for jump in jumps), *delete])
        # Even an empty chain is a hook, which the next baseline would pay for.
        node.attempt(["iptables", "-t", table, "-X", "FORWARD"])
