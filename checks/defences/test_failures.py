"""Every kind of proof can fail, and a defence that hangs or litters spoils no later trial."""

import re
from pathlib import Path

import pytest

from tollgate.host import features

pytestmark = pytest.mark.live

BROKEN = Path(__file__).with_name("broken.nix")

ON_THE_PATH = {
    "open-firewall": "let the marked probe through before the load, in both directions",
    "loose-shaper": "its limit is 10,000,000",
    "no-tunnel": "crossed the client's link in the clear",
    "bypassed-hook": "bypassed-hook saw 0 of the",
    "dead-end": "netperf exited with status",
    "deaf-sensor": "raised no alert for the marker in the workload's own TCP flows",
}
ON_THE_SERVER = {
    "refuses-nothing": "let the refused command succeed",
    "refuses-all": "the allowed command exited with status 1",
    "lacks-a-program": "which is no refusal",
    "fails-otherwise": "without 'Permission denied'",
    "hangs-in-setup": "did not start: security: sh hung",
    "hangs-in-start": "was not ready after 0.3 s",
}
LITTER = {
    "leaves-a-rule": "table ip filter holds: .*sctp.*\n.*`stop`: nft delete table ip filter",
    "leaves-a-qdisc": "clsact.*\n.*`stop`: tc qdisc delete dev to-server clsact",
    "leaves-a-sysctl": "ip_default_ttl is 9.*\n.*`stop`: sysctl -w net/ipv4/ip_default_ttl=64",
    "leaves-a-policy": "192.0.2.1.*\n.*`stop`: ip xfrm policy flush",
    "leaves-a-process": "the process",
    "hangs-in-stop": "sh hung",
}


def measure(tollgate, names, workload, *more):
    configs = (f"container/{name}" for name in names)
    return tollgate.measure(*configs, "--workload", workload, "--with", BROKEN, *more)


def warning(result, name):
    return re.search(rf"warning: {name} .*\n.*|$", result.stderr)[0]


@pytest.fixture(scope="module")
def networked(module_tollgate):
    return measure(module_tollgate, ON_THE_PATH, "netperf-rr")


@pytest.fixture(scope="module")
def local(module_tollgate):
    return measure(module_tollgate, [*ON_THE_SERVER, *LITTER, "tidy", "read-only"], "instant")


def last(result, name):
    return [trial for trial in result.trials if trial.defence == name][-1]


@pytest.mark.parametrize("name", ON_THE_PATH)
def test_a_defence_that_does_not_protect_the_path_gets_no_valid_trial(networked, name):
    assert networked.status == 1
    assert ON_THE_PATH[name] in last(networked, name).reason


@pytest.mark.parametrize("name", ON_THE_SERVER)
def test_a_defence_that_hangs_or_fails_its_own_proof_gets_no_valid_trial(local, name):
    assert ON_THE_SERVER[name] in last(local, name).reason


def test_a_failed_start_keeps_its_log(local):
    assert (
        "starting up" in (local.folder / last(local, "hangs-in-start").raw / "hangs-in-start.log").read_text()
    )


def test_an_own_proof_holds_under_the_wrap_and_no_proof_is_marked(local):
    assert last(local, "read-only").proof.status == "proven"
    assert last(local, "tidy").proof.status == "unproven"
    assert "unproven=true" in (local.folder / "results.csv").read_text()


@pytest.mark.parametrize("name", LITTER)
def test_litter_is_named_and_no_later_trial_shares_its_boot(local, name):
    assert re.search(LITTER[name], warning(local, name))
    for trial, following in zip(local.trials, local.trials[1:], strict=False):
        assert trial.defence != name or following.boot != trial.boot


def test_a_tidy_defence_and_the_baselines_are_unharmed(local):
    assert not warning(local, "tidy")
    assert all(trial.valid for trial in local.trials if trial.defence in ("none", "tidy"))


def test_ebpf_programs_that_stay_attached_are_seen(tollgate):
    if not features.on_host("ebpf"):
        pytest.skip("the host gives no real root for eBPF")
    names = ["leaves-tcx", "leaves-xdp"]
    result = measure(tollgate, names, "instant", "--with", BROKEN.with_name("programs.nix"))
    assert "tcx programs at the ingress of to-client is 1" in warning(result, "leaves-tcx")
    assert "xdp" in warning(result, "leaves-xdp").partition("changed:")[2]
