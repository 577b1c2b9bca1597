"""What does not fit is refused before anything boots, and a suite lists it."""

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate_analysis import claims


@pytest.fixture(autouse=True)
def debian_source(monkeypatch):
    monkeypatch.delenv("TOLLGATE_KIT", raising=False)


def said(result):
    return " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("container/apparmor", ["a VM of its own", "These work: vm/apparmor."]),
        ("container-in-vm/dm-crypt", ["a VM of its own", "These work: vm/dm-crypt."]),
        ("vm/tetragon", ["not in Debian", "nix run"]),
        ("kata/none", ["kata", "not in Debian"]),
        ("vm/seccomp --workload startup", ["cannot measure seccomp", "vm/none"]),
        ("container-in-vm/none --workload startup", ["one more server role", "container/none"]),
    ],
)
def test_a_misfit_is_refused_with_what_works(tollgate, arguments, words):
    result = tollgate("run", *arguments.split(), "--dry-run")
    assert result.status == 2
    assert all(word in said(result) for word in words), said(result)


@pytest.mark.parametrize(
    ("fields", "arguments", "cause"),
    [
        ('driver = "vm"; runtime = [ "crun" ];', "mine/none", 'go with driver = "container"'),
        ('driver = "container"; cmdline = [ "quiet" ];', "mine/none", "go with the drivers vm and"),
        ('driver = "contianer";', "mine/none", "Did you mean container?"),
        ('driver = "container"; baseline = "mine";', "mine/none", "in a circle"),
        ('driver = "container"; baseline = "native";', "mine/none", "unknown platform 'native'"),
        ('variantOf = "gvisor"; needs = [ ];', "mine/seccomp", "is the sandbox's own"),
        ('variantOf = "gvisor"; needs = [ ];', "mine/none --set link.mtu=9000", "default link settings"),
    ],
)
def test_a_wrong_platform_is_refused_with_the_cause(tollgate, fields, arguments, cause):
    (tollgate.cwd / "mine.nix").write_text(f"{{ platforms.mine = {{ {fields} }}; }}")
    result = tollgate("run", *arguments.split(), "--with", "mine.nix", "--dry-run")
    assert result.status == 2
    assert cause in said(result)


def test_a_suite_skips_and_lists_what_this_host_cannot_run(tollgate):
    result = tollgate("run", "--suite", "runtime-security", "--profile", "quick", "--dry-run")
    assert result.status == 0
    assert "Skipped: kata/none" in said(result)
    assert "Skipped: vm/tetragon" in said(result)


@pytest.mark.parametrize("name", ["runtime-security", "secure-containers", "hypervisor"])
def test_a_suite_runs_what_its_papers_claims_are_about(name):
    known = Catalogue().all
    for claim in claims.papers()[name].claim:
        assert claim.needs or any(
            set(claim.workloads) <= set(experiment.workloads)
            and set(claim.configs) <= set(experiment.configs)
            and all(wanted in experiment.set.get(key, []) for key, wanted in claim.params.items())
            for experiment in known.suites[name].experiments
        ), claim.says
