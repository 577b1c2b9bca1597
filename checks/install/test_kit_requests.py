"""What a run asks of the host's package manager and of the package source."""

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.kits import kit


@pytest.fixture
def ask(monkeypatch):
    def ask(*names, extensions=()):
        installed = []
        monkeypatch.delenv("TOLLGATE_KIT", raising=False)
        monkeypatch.setattr(kit.prerequisites, "install", lambda needed: installed.extend(needed.values()))
        monkeypatch.setattr(kit, "obtain", lambda _, include: include)
        return kit.for_entries(Catalogue(extensions).all, extensions, names), installed

    return ask


@pytest.mark.parametrize(
    ("platform", "qemu"), [("container", False), ("ssh", False), ("container-in-vm", True)]
)
def test_qemu_is_installed_only_for_guests(ask, platform, qemu):
    include, installed = ask(platform, "sniffer")
    assert include == {platform, "sniffer"}
    assert "runc" in installed
    assert ("qemu-system-x86" in installed) == qemu


def test_a_users_entry_gets_the_light_entries_programs_but_no_kernel(ask, tmp_path):
    (file := tmp_path / "mine.nix").write_text('{ defences.mine.start = "nginx"; defences.other = { }; }')
    include, _ = ask("container", "mine", extensions=(file,))
    assert {"mine", "nginx", "suricata"} <= include
    assert not {"other", "kmod", "vm", "kernbench"} & include
    assert ask("container", "none", extensions=(file,))[0] == {"container", "none"}
