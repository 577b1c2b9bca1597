"""iptables rules that the harness adds to a role for a moment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tollgate.testbed.node import Node

# Deletes the chain if it is empty, since an empty chain is still a hook that would slow later trials.
REMOVE = 't=$1 c=$2; shift 2; iptables -t "$t" -D "$c" "$@"; iptables -t "$t" -X "$c" 2>/dev/null || true'


@contextmanager
def rule(node: Node, table: str, chain: str, words: Sequence[str]) -> Iterator[None]:
    """Inserts a rule at the top of its chain, for the duration of the block."""
    node.run("iptables", "-t", table, "-I", chain, *words)
    try:
        yield
    finally:
        node.shell(REMOVE, table, chain, *words)


def matched(node: Node, table: str, chain: str) -> int:
    """The packets that the first rule of a chain has matched."""
    return int(node.run("iptables", "-t", table, "-nvxL", chain, "1").split()[0])
