"""Looks for packet hooks in a testbed that has just booted. The baseline would pay for them too."""

import json
from concurrent.futures import ThreadPoolExecutor

from tollgate.model.definitions import Role
from tollgate.testbed.testbed import PlatformCheck, Testbed

LIST_HOOKS = "nft --json list chains; echo; tc -json qdisc; echo; ip -json link"


def _of_role(testbed: Testbed, role: Role) -> list[str]:
    node = testbed.nodes[role]
    programs = node.submit(
        "state.packet_hooks", interfaces=testbed.interfaces(role), own_kernel=testbed.accelerator is not None
    )
    netfilter, qdiscs, links = map(json.loads, filter(None, node.shell(LIST_HOOKS).splitlines()))
    chains = (item["chain"] for item in netfilter["nftables"] if "hook" in item.get("chain", {}))
    found = [
        *(f"the netfilter chain {chain['table']} {chain['name']}" for chain in chains),
        *(
            f"tc's {each['kind']} on {each['dev']}"
            for each in qdiscs
            if each["kind"] in ("clsact", "ingress")
        ),
        *(f"an XDP program on {link['ifname']}" for link in links if "xdp" in link),
        *node.result(programs),
    ]
    return [f"{role}: {hook}" for hook in found]


def check(testbed: Testbed) -> PlatformCheck:
    """Runs once, at boot. After that, the leak check finds any hook that a defence leaves."""
    roles = [role for role in testbed.nodes if role not in testbed.opaque]
    with ThreadPoolExecutor() as pool:
        found = "\n".join(
            hook for hooks in pool.map(lambda role: _of_role(testbed, role), roles) for hook in hooks
        )
    return PlatformCheck(
        "the roles have no packet hook without a defence", lambda: found, lambda seen: not seen
    )
