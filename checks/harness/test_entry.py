"""Neither the locale, Ctrl-C nor a crash gives the status 1, which from `compare` means a regression."""

import os
import shutil
import subprocess
import sys

import pytest

from support.command import CHECKOUT

STORED = CHECKOUT / "checks/resilience/format-1"
# Python then takes ASCII for streams, files and file names, as it takes Latin-1 in such a locale.
NOT_UTF8 = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}

AT_IMPORT = """
import signal, sys
from tollgate.cli import main

class Trap:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {action}

sys.meta_path.insert(0, Trap())
main()
"""


def compare_with_trap(module, action):
    script = AT_IMPORT.format(module=module, action=action)
    command = [sys.executable, "-P", "-c", script, "compare", STORED, STORED]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("module", ["click", "tollgate.commands.compare", "pydantic"])
def test_ctrl_c_while_starting_exits_130_without_a_traceback(module):
    done = compare_with_trap(module, "signal.raise_signal(signal.SIGINT)")
    assert (done.returncode, done.stderr.strip()) == (130, "Interrupted.")


def test_a_crash_has_a_status_of_its_own():
    done = compare_with_trap("pydantic", "raise ZeroDivisionError")
    assert done.returncode == 70
    assert "ZeroDivisionError" in done.stderr


def test_the_locale_changes_neither_the_output_nor_the_status(tollgate):
    shutil.copytree(STORED, tollgate.cwd / "läuft→")
    usual, other = (
        tollgate("compare", "läuft→", "läuft→", env=os.environ | locale, encoding="utf-8")
        for locale in ({}, NOT_UTF8)
    )
    assert (other.status, other.stdout) == (usual.status, usual.stdout)
    assert not other.stdout.isascii()


def test_a_path_that_is_not_utf8_is_refused(tollgate):
    (tollgate.cwd / (name := os.fsdecode(b"caf\xe9.nix"))).write_text("{ }")
    result = tollgate("run", "b1", "--with", name, "--dry-run")
    assert result.status == 2
    assert "is not UTF-8" in result.stderr
