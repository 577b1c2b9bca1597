"""The papers' figures beside ours."""

import pytest
from analysis.reading import report, row
from analysis.simulation import SIX_TOOLS, Setup, eight, trials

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
        Setup(name, level, {"nginx.connections": n})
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


def test_a_skipped_part_is_a_row_with_its_reason_and_no_number():
    skipped = [Skipped(config="kata/none", workload=None, reason="needs KVM")]
    result = report(trials([Setup("container/none")], ["unpack"]), suite="runtime-security", skipped=skipped)
    claim = row(result, "claims", claim=UNPACK.replace("gVisor", "Kata"))
    assert (claim["ours"], claim["verdict"], claim["reason"]) == (None, UNTESTABLE, "kata/none: needs KVM")
    assert row(result, "skipped")["reason"] == "needs KVM"


def test_emulated_runs_test_no_claim_about_vms():
    kvm, tcg = (
        report(trials(eight(name), SIX_TOOLS, detail=True, hardware=True)).tables["claims"]
        for name in ("kvm", "tcg")
    )
    assert all(claim["ours"] is not None for claim in kvm.records)
    assert kvm.records[0]["ours"] == pytest.approx(1.76 / 0.069, rel=0.03)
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
