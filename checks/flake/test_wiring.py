"""What can be known about the flake without nixpkgs."""

import json
import subprocess
from pathlib import Path

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.kits.kit import Kit
from tollgate.model.request import PROFILES, Request
from tollgate.planning.selection import Selection

ROOT = Path(__file__).parents[2]
LOCK = json.loads((ROOT / "flake.lock").read_text())["nodes"]


def evaluate(expression):
    command = ["nix-instantiate", "--store", "dummy://", "--eval", "--strict", "--json", "--expr", expression]
    return json.loads(subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


def test_the_lock_file_fits_the_inputs():
    inputs = evaluate("(import ./flake.nix).inputs")
    assert set(inputs) == set(LOCK["root"]["inputs"])
    for name, declared in inputs.items():
        original = LOCK[name]["original"]
        parts = [original[key] for key in ("owner", "repo", "ref") if key in original]
        assert declared["url"] == f"{original['type']}:{'/'.join(parts)}"
        followed = {key: to for key, to in LOCK[name].get("inputs", {}).items() if isinstance(to, list)}
        assert followed == {key: [to["follows"]] for key, to in declared.get("inputs", {}).items()}


def test_the_pins_are_those_that_the_docs_give_reviewers():
    page = (ROOT / "docs/nix.md").read_text()
    for name in LOCK["root"]["inputs"]:
        assert f"| {name} | `{LOCK[name]['locked']['rev']}` |" in page


def test_the_manifest_has_the_fields_of_the_schema():
    names = evaluate(
        "let manifest = import ./hosts/nix/manifest.nix;"
        "in builtins.attrNames (manifest (builtins.functionArgs manifest))"
    )
    assert set(names) == set(Kit.model_fields)


def test_the_docs_name_every_option():
    names = evaluate(
        "let options = import ./modules/options.nix { lib.mkOption = option: option; };"
        "in builtins.mapAttrs (_: option: option.internal or false) options.options.tollgate"
    )
    page = (ROOT / "docs/nix.md").read_text()
    assert [
        name for name, internal in names.items() if not internal and f"`tollgate.{name}" not in page
    ] == []


@pytest.mark.parametrize("profile", PROFILES)
def test_a_bench_needs_nothing_beyond_its_configuration_and_the_base_entries(profile):
    catalogue = Catalogue()
    fields = {"workloads": [], "suite": None, "settings": {}, "rules": None, "extensions": [], "seed": 1}
    fields |= {"profile": profile, "trials": 1, "duration": 1, "warmup": 1}
    for name, config in catalogue.all.configurations.items():
        needed = Selection(catalogue, Request(configs=[name], **fields), {}).contents
        assert needed <= {*config.split("/"), *catalogue.all.base.entries}


def test_a_package_may_be_a_function_of_nixpkgs(tmp_path):
    (file := tmp_path / "mine.nix").write_text(
        '{ defences.mine.packages.nix = [ "jq" (pkgs: pkgs.snort) ]; }'
    )
    assert Catalogue((file,)).all.defences["mine"].packages.nix == ["jq", "(a function of nixpkgs)"]
