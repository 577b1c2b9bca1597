"""The package, installed outside the checkout. Its dependencies are those of the tests' environment."""

import os
import subprocess
import sys
import tomllib

import pytest

from support.command import CHECKOUT

pytestmark = pytest.mark.live


def install(source, target):
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", target, source], check=True
    )
    return os.environ | {"PYTHONPATH": str(target)}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, CHECKOUT], check=True
    )
    environment = install(next(folder.glob("*.whl")), folder / "site")
    where = [sys.executable, "-Pc", "from tollgate import tree; print(tree.ROOT)"]
    assert subprocess.check_output(where, env=environment, text=True) == f"{folder}/site/tollgate/tree\n"
    return environment


def test_the_wheel_builds_the_kit_and_measures(tollgate, installed):
    result = tollgate.measure("b3", "--workload", "netperf-rr", env=installed)
    assert result.status == 0, result.stderr
    assert result.trial(config="b3").proof.status == "proven"


def test_every_file_that_the_catalogue_names_travels_in_the_wheel(installed):
    script = """
from tollgate import tree
from tollgate.catalogue.loader import Catalogue
catalogue = Catalogue()
catalogue.defences([(name, {}) for name in catalogue.all.defences])
catalogue.workloads([(name, {}) for name in catalogue.all.workloads])
assert tree.ROOT / "kmod" in catalogue.named
print([str(path) for path in catalogue.named if not path.exists()])
"""
    assert subprocess.check_output([sys.executable, "-Pc", script], env=installed, text=True) == "[]\n"


def test_a_git_url_installs_the_catalogue_too(tollgate, tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is no git checkout")
    environment = install(f"git+{CHECKOUT.as_uri()}", tmp_path / "site")
    assert (tmp_path / "site/tollgate/tree/sniffer/Makefile").is_file()
    assert "container/sniffer" in tollgate("list", env=environment).stdout
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    assert tollgate("--version", env=environment).stdout == f"tollgate {version}\n"
