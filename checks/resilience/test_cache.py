"""A build that is killed halfway."""

import subprocess
import sys

from tollgate import cache

KILLED = """
import os
from tollgate import cache

def fill(folder):
    (folder / "half").write_text("of it")
    os.kill(os.getpid(), 9)

cache.entry("builds", "key", fill)
"""


def test_a_killed_build_is_made_again_and_its_remains_are_swept(tmp_path, monkeypatch):
    monkeypatch.setenv("TOLLGATE_CACHE", str(tmp_path))
    assert subprocess.run([sys.executable, "-Pc", KILLED]).returncode == -9
    assert len(list(tmp_path.rglob("half"))) == 1
    built = cache.entry("builds", "key", lambda folder: (folder / "whole").touch())
    assert [file.name for file in built.iterdir()] == ["whole"]
    assert list(tmp_path.rglob("half")) == []
