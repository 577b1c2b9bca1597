"""The defences that need the guest kernel, on one boot."""

import pytest

from support.command import CHECKOUT

pytestmark = pytest.mark.live

FILES = (
    "--with",
    CHECKOUT / "examples/kernel-module/portblock.nix",
    "--with",
    CHECKOUT / "checks/defences/guest.nix",
)
TUNNELS = {
    "wireguard": {"client", "server"},
    "ipsec": {"client", "server"},
    "wireguard-gateway": {"client"},
    "ipsec-gateway": {"client"},
}


@pytest.fixture(scope="module")
def result(module_tollgate):
    # This seed puts the defence that spoils the boot last.
    configs = (f"container-in-vm/{name}" for name in (*TUNNELS, "overclaims", "leaves-a-module"))
    return module_tollgate.measure(*configs, *FILES, "--workload", "netperf-rr", "--duration", 2, "--seed", 6)


def last(result, name):
    return [trial for trial in result.trials if trial.defence == name][-1]


@pytest.mark.parametrize("name", TUNNELS)
def test_a_tunnel_carries_the_workload_and_says_which_links_it_protects(result, name):
    trial = last(result, name)
    assert trial.proof.status == "proven", trial.reason
    checks = {check.name.removeprefix(f"{name}: "): check for check in trial.proof.checks}
    assert "side probes during the load" in checks
    assert all(f"{role}'s link" in trial.proof.summary for role in TUNNELS[name])
    assert trial.proof.summary.count("link") == len(TUNNELS[name])
    assert checks["the workload's bytes are seen"].detail.startswith(f"{name} saw")
    assert f"warning: {name} " not in result.stderr


def test_a_tunnel_that_ends_at_the_gateway_cannot_claim_the_servers_link(result):
    assert "crossed the server's link in the clear" in last(result, "overclaims").reason


def test_the_example_module_is_proven_and_is_seen_if_it_stays_loaded(result):
    assert last(result, "leaves-a-module").proof.status == "proven"
    assert "the module portblock is still there" in result.stderr
