"""The papers' figures beside ours."""

import pytest
from analysis.reading import changed, report, row
from analysis.simulation import Setup, trials

from analysis import published
from tollgate.catalogue.loader import Catalogue
from tollgate_analysis import claims
from tollgate_analysis.quantities import QUANTITIES
from tollgate_analysis.records import Skipped

UNTESTABLE = "not testable on this host"
UNPACK = "gVisor over runc: time to unpack an archive"


def test_every_claim_names_a_quantity_and_holds_its_own_figure():
    for paper in claims.papers().values():
        for claim in paper.claim:
            assert claim.quantity in QUANTITIES
            if isinstance(claim.paper, tuple):
                assert claim.band[0] < claim.paper[0] / claim.paper[1] < claim.band[1]


@pytest.mark.parametrize(
    ("level", "noise", "verdict"),
    [(2.2, 0.02, "agrees"), (1.1, 0.02, "differs"), (9, 0.02, "differs"), (2.2, 1, UNTESTABLE)],
)
def test_a_claim_is_judged_by_the_whole_interval(level, noise, verdict):
    setups = [
        Setup("container/none", 1, {"unpack.xz": True}),
        Setup("gvisor/none", level, {"unpack.xz": True}),
    ]
    found = trials(setups, ["unpack"], noise=noise)
    claim = row(report(found, suite="runtime-security"), "claims", claim=UNPACK)
    assert (claim["paper_ratio"], claim["verdict"]) == (pytest.approx(2.53, abs=0.01), verdict)


def test_a_claim_takes_its_own_point_of_a_sweep():
    setups = [
        Setup(name, level, {"nginx.connections": n, "nginx.tls": True})
        for name, level, n in [
            ("container/none", 1, 20),
            ("container/none", 1, 100),
            ("gvisor/none", 0.08, 20),
            ("gvisor/none", 0.5, 100),
        ]
    ]
    result = report(trials(setups, ["nginx"]), suite="runtime-security")
    verdicts = [
        row(result, "claims", claim=f"gVisor over runc: nginx rate, {n} connections")["verdict"]
        for n in (20, 100)
    ]
    assert verdicts == ["agrees", "differs"]


def test_redis_without_the_papers_pipelining_tests_no_claim():
    setups = [Setup(name, 1, {"redis.command": "get"}) for name in ("container/none", "gvisor/none")]
    result = report(trials(setups, ["redis"]), suite="runtime-security")
    claim = row(result, "claims", claim="gVisor over runc: Redis GET rate")
    assert (claim["verdict"], "redis.pipeline=1024" in claim["reason"]) == (UNTESTABLE, True)


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue().all


@pytest.mark.parametrize("suite", published.FIGURES)
def test_a_papers_own_figures_agree_with_every_claim_that_gives_a_number(catalogue, suite):
    result = report(published.trials(catalogue, suite), suite=suite)
    verdicts = {each["claim"]: (each["verdict"], each["reason"]) for each in result.tables["claims"].records}
    assert verdicts == {
        claim.says: ("agrees", "") if claim.band else (UNTESTABLE, "the paper's text gives no number")
        for claim in claims.papers()[suite].claim
    }


def test_hypershields_own_figures_agree_with_every_claim_through_what_a_run_records():
    found = report(published.hypershield(), parameters={"security.cpus": [2]}).tables["claims"].records
    assert len(found) == len(claims.papers()["hypershield"].claim)
    assert {each["claim"]: each["reason"] for each in found if each["verdict"] != "agrees"} == {}


def test_migrations_in_a_guest_need_two_cpus():
    found = report(published.hypershield(), parameters={"security.cpus": [1]}).tables["claims"].records
    (untested,) = (each for each in found if each["verdict"] != "agrees")
    assert untested["reason"].endswith("with security.cpus=2 or more")


def test_a_skipped_part_is_a_row_with_its_reason_and_no_number():
    skipped = [Skipped(config="kata/none", workload=None, reason="needs KVM")]
    result = report(trials([Setup("container/none")], ["unpack"]), suite="runtime-security", skipped=skipped)
    claim = row(result, "claims", claim=UNPACK.replace("gVisor", "Kata"))
    assert (claim["ours"], claim["verdict"], claim["reason"]) == (None, UNTESTABLE, "kata/none: needs KVM")
    assert row(result, "skipped")["reason"] == "needs KVM"


def test_emulated_runs_test_no_claim_about_vms():
    emulated = changed(published.hypershield(), {"accelerator": "kvm"}, accelerator="tcg")
    tcg = report(emulated, parameters={"security.cpus": [2]}).tables["claims"]
    about_vms = {
        claim.says
        for claim in claims.papers()["hypershield"].claim
        if any("vm" in setup for setup in claim.configs + claim.against)
    }
    for claim in tcg.records:
        assert (
            (claim["reason"] == "the VMs were emulated")
            == (claim["claim"] in about_vms)
            == (claim["ours"] is None)
        )
