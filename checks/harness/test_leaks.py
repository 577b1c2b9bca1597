"""What the leak check says of a change, from the listings of ip, tc, nft and ethtool."""

import pytest

from tollgate.testbed import network_state
from tollgate.testbed.leaks import Snapshot

LINK = "2: to-server@if3: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu {} qdisc noqueue state UP"
CLEAN = f"@nft\ntable ip nat {{\n}}\n@ip\n{LINK.format(1500)}\n"


def first_change(listing):
    before, after = (Snapshot(network_state.parse(text), {}) for text in (CLEAN, listing))
    change = after.changes(before)[0]
    return change.text, change.removal


def test_a_chain_is_named_with_its_table():
    chain = "table ip mangle {\n\tchain FORWARD {\n\t\ttype filter hook forward; policy accept;\n\t}\n}"
    assert first_change(f"{CLEAN}@nft\n{chain}\n") == (
        "nftables table ip mangle holds: chain FORWARD",
        "nft delete table ip mangle",
    )


@pytest.mark.parametrize(
    ("listing", "removal"),
    [
        ("@ip\n5: wg0: <POINTOPOINT,NOARP> mtu 1420 qdisc noop state DOWN", "ip link delete wg0"),
        ("@ip\n2: to-server    inet 10.9.0.1/24 scope global", "ip address delete 10.9.0.1/24 dev to-server"),
        ("@ip\n100:\tfrom all fwmark 0x1 lookup 7", "ip rule delete priority 100"),
        ("@ip\nlocal default dev lo table 7", "ip route delete local default dev lo table 7"),
        (
            "@qdisc\nqdisc tbf 8001: dev to-client root refcnt 3 rate 1Mbit",
            "tc qdisc delete dev to-client root",
        ),
        ("@feature to-client\nrx-gro-list: on", "ethtool --features to-client rx-gro-list off"),
    ],
)
def test_a_leftover_comes_with_the_command_that_removes_it(listing, removal):
    assert first_change(f"{CLEAN}{listing}\n")[1] == removal


def test_nobody_is_told_to_delete_a_link_of_the_testbed():
    text, removal = first_change(CLEAN.replace(LINK.format(1500), LINK.format(1400)))
    assert "mtu 1400" in text
    assert removal is None
