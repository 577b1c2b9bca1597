"""Which runs of an ordinary user need sudo."""

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.host import kvm, privilege
from tollgate.model.request import Request
from tollgate.planning import root
from tollgate.planning.selection import Selection

STOCK, RAISED = 212992, 64 << 20


@pytest.mark.parametrize(
    ("config", "rmem_max", "namespaces", "reason"),
    [
        ("b1", STOCK, True, None),
        ("b7", STOCK, True, None),
        ("b5", STOCK, True, "you may not open /no/tun"),
        ("b3", RAISED, True, None),
        ("b3", STOCK, True, "net.core.rmem_max is below 67108864"),
        ("b2", STOCK, True, "net.core.rmem_max is below 67108864"),
        ("b1", RAISED, False, "this host allows no user namespaces"),
    ],
)
def test_sudo_is_used_only_for_a_reason(tmp_path, monkeypatch, config, rmem_max, namespaces, reason):
    (setting := tmp_path / "rmem_max").write_text(f"{rmem_max}\n")
    monkeypatch.setattr(root, "RMEM_MAX", setting)
    monkeypatch.setattr(root, "TUN", "/no/tun" if reason and "tun" in reason else setting)
    monkeypatch.setattr(privilege, "user_namespaces_work", lambda: namespaces)
    sizes = {"profile": "quick", "trials": 1, "duration": 1, "warmup": 1, "seed": 1}
    request = Request(
        configs=[config], workloads=["redis"], suite=None, settings={}, rules=None, extensions=[], **sizes
    )
    found = root.reasons(Selection(Catalogue(), request, {}))
    assert [why.partition(",")[0] for why in found] == ([reason] if reason else [])


def test_kvm_is_tried_under_sudo_though_the_user_may_not_open_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TOLLGATE_CACHE", str(tmp_path))
    monkeypatch.setattr(kvm, "DEVICE", tmp_path)
    monkeypatch.setattr(kvm.os, "access", lambda *_: False)
    assert (kvm.known(root=False), kvm.known(root=True)) == ("tcg", None)
