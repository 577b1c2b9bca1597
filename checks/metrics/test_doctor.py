"""tollgate doctor tells the truth about this host, and builds nothing."""

import os
import re

from tollgate.host import facts, prerequisites
from tollgate.interface import diagnosis


def test_it_reports_without_building(tollgate, tmp_path):
    cache = tmp_path / "cache"
    result = tollgate("doctor", env=os.environ | {"TOLLGATE_CACHE": str(cache), "COLUMNS": "200"})
    assert re.search(r"ok +container +.*sniffer", result.stdout)
    assert re.search(r"no +.*kmod.*never changes the host's", result.stdout)
    assert re.search(r"ok +vm +.*kmod", result.stdout)
    assert re.search(f"governor +{facts.noise()['governor']}", result.stdout)
    assert all(word in result.stdout for word in ("KVM", "RAPL", "cycles", "steal"))
    assert not list(cache.glob("debian/*"))


def test_it_names_a_missing_package(monkeypatch):
    monkeypatch.delenv("TOLLGATE_KIT", raising=False)
    monkeypatch.setitem(prerequisites.PACKAGES, "no-such-program", "its-package")
    packages = next(diagnosis.basics())
    assert packages.state != "ok"
    assert "its-package" in packages.detail
