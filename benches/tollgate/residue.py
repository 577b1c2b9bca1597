"""What a defence could leave behind in a role."""

import re

from tollgate.node import Node

LOOK = """
nft --stateless list ruleset
ip -oneline link; ip -oneline address; ip route; ip rule
tc qdisc
for interface; do ethtool --show-features "$interface"; done
cat /proc/net/netfilter/nfnetlink_queue 2>/dev/null || true
"""


def snapshot(node: Node, interfaces: list[str]) -> set[str]:
    """Lines that describe the role's hooks, queues and link settings."""
    lines = node.shell(LOOK, *interfaces).splitlines()
    # A table without a chain is no hook, and a link's state follows its carrier with a delay.
    return {
        re.sub(r" state \w+| refcnt \d+", "", line.strip())
        for line in lines
        if not re.match(r"table |\s*}?$", line)
    }
