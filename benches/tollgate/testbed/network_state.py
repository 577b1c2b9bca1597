"""A role's hooks, queues, routes, tunnels and link settings, each with the command that removes it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

# Its arguments are the role's interfaces. A line that starts with @ names the kind of the lines after it.
SCRIPT = """
echo @nft; nft --stateless list ruleset
echo @ip; printf '%s\\n' link address 'route show table all' rule | ip -oneline -batch -
for kind in state policy; do echo "@xfrm $kind"; ip -oneline xfrm $kind 2>/dev/null || true; done
echo @qdisc; tc qdisc
for interface; do echo "@feature $interface"; ethtool --show-features "$interface"; done
echo @queue; cat /proc/net/netfilter/nfnetlink_queue 2>/dev/null || true
echo @legacy; cat /proc/net/ip_tables_names 2>/dev/null || true
"""

# Left out of the comparison, since a link's state follows its carrier with a delay.
_VOLATILE = re.compile(r" state \w+|NO-CARRIER,| refcnt \d+| linkdown| \[.*\]$")

# By kind: the pattern of a line, and the command that removes it.
_REMOVALS = {
    "ip": (
        (r"\d+: ([^:@\s]+)\S*: <.* xdp(generic|drv|offload|)\b.*", r"ip link set dev \1 xdp\2 off"),
        (r"\d+: ([^:@\s]+)\S*: <.*", r"ip link delete \1"),
        (r"\d+: (\S+)\s+inet6? (\S+).*", r"ip address delete \2 dev \1"),
        (r"(\d+):\s+(?:not )?from .*", r"ip rule delete priority \1"),
        (r"(.+)", r"ip route delete \1"),
    ),
    "xfrm": ((r".+", r"ip xfrm {} flush"),),
    "qdisc": (
        (r"qdisc (clsact|ingress) \S+ dev (\S+).*", r"tc qdisc delete dev \2 \1"),
        (r"qdisc \S+ \S+ dev (\S+).*", r"tc qdisc delete dev \1 root"),
    ),
    "feature": (
        (r"(\S+): on.*", r"ethtool --features {} \1 off"),
        (r"(\S+): off.*", r"ethtool --features {} \1 on"),
    ),
}
_TITLES = {
    "xfrm": "IPsec {} ",
    "feature": "on {}, ",
    "queue": "netfilter queue ",
    "legacy": "iptables-legacy table ",
}


@dataclass(frozen=True)
class Item:
    text: str
    removal: str | None = field(default=None, compare=False)
    link: str | None = field(default=None, compare=False)  # the interface, if this line describes one


def _nft_items(lines: list[str]) -> Iterator[Item]:
    """A table without a chain is no hook, so it yields nothing."""
    table = ""
    for line in lines:
        if line.startswith("table "):
            table = line.removesuffix(" {")
        elif line != "}":
            yield Item(f"nftables {table} holds: {line.removesuffix(' {')}", f"nft delete {table}")


def _item(kind: str, argument: str, line: str) -> Item:
    removals = (
        found.expand(command.format(argument))
        for pattern, command in _REMOVALS.get(kind, ())
        if (found := re.fullmatch(pattern, line))
    )
    link = re.match(r"\d+: ([^:@\s]+)\S*: <", line)
    return Item(
        _TITLES.get(kind, "").format(argument) + line, next(removals, None), link[1] if link else None
    )


def parse(output: str) -> Counter[Item]:
    items: Counter[Item] = Counter()
    for section in f"\n{output}".split("\n@")[1:]:
        heading, *rest = section.splitlines()
        kind, _, argument = heading.partition(" ")
        lines = [line.strip() for line in rest if line.strip()]
        if kind == "nft":
            items.update(_nft_items(lines))
        else:
            items.update(_item(kind, argument, _VOLATILE.sub("", line)) for line in lines)
    return items
