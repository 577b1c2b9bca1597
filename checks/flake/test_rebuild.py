"""The kit's rebuild command, with the real Nix, a store of its own and a flake that needs no nixpkgs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

NIX = Path(__file__).parents[2] / "hosts/nix"

FLAKE = """{
  outputs = _: {
    packages.x86_64-linux.kit = {
      pins.nixpkgs = "locked";
      extend = more: derivation {
        name = "manifest";
        system = builtins.currentSystem;
        builder = "/bin/sh";
        text = builtins.toJSON (more // {
          read = map (file: import (/. + file)) (builtins.concatMap (r: r.extensions) more.requests);
        });
        args = [ "-c" ''
          case $text in *unbuildable*) echo no compiler; exit 1;; esac
          printf %s "$text" >$out
        '' ];
      };
    };
  };
}"""
EARLIER = {"extensions": [], "include": ["snort"]}


@pytest.fixture
def rebuild(tmp_path):
    (tmp_path / "flake").mkdir()
    (tmp_path / "flake/flake.nix").write_text(FLAKE)
    environment = os.environ | {
        "HOME": str(tmp_path),
        "USER": "tester",
        "TOLLGATE_CACHE": str(tmp_path / "cache"),
        "NIX_REMOTE": f"local?store={tmp_path}/store&state={tmp_path}/state&log={tmp_path}/log",
        "NIX_CONFIG": "sandbox = false\nbuild-users-group =\nsubstituters =\nflake-registry =",
    }

    def run(text=None, pin="locked"):
        extension = tmp_path / 'it\'s "my" ${file}.nix'
        extension.write_text(text or "")
        recipe = {"flake": f"path:{tmp_path}/flake", "system": "x86_64-linux", "name": "kit"}
        recipe |= {"pins": {"nixpkgs": pin}, "requests": [EARLIER], "revision": "abc"}
        recipe |= {"full": {"hash": "f00"}, "built": {"images": {}, "runners": {}}}
        (tmp_path / "recipe.json").write_text(json.dumps(recipe))
        request = json.dumps({"extensions": [str(extension)] if text else [], "include": ["mine"]})
        programs = Path(shutil.which("nix-instantiate")).parent
        command = [
            sys.executable,
            NIX / "rebuild.py",
            programs,
            NIX / "rebuild.nix",
            tmp_path / "recipe.json",
        ]
        env = environment | {"TOLLGATE_KIT_REQUEST": request}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run


def test_it_keeps_earlier_requests_and_the_revision_and_roots_the_kit(rebuild, tmp_path):
    done = rebuild("42")
    assert done.returncode == 0, done.stderr
    manifest = Path(done.stdout.splitlines()[-1])
    built = json.loads(manifest.read_text())
    assert built["read"] == [42]
    assert built["revision"] == "abc"
    assert [request["include"] for request in built["requests"]] == [["snort"], ["mine"]]
    assert [root.readlink() for root in (tmp_path / "cache/nix").iterdir()] == [manifest]


def test_it_evaluates_again_only_for_a_users_file(rebuild):
    first, second = rebuild(), rebuild()
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert "Evaluating" in first.stderr
    assert [json.loads(Path(rebuild(text).stdout.strip()).read_text())["read"] for text in "12"] == [[1], [2]]


def test_an_evaluation_error_is_a_usage_error_without_a_trace(rebuild):
    done = rebuild("throw \"nixpkgs has no 'surikata'\"")
    assert done.returncode == 2
    assert done.stderr.splitlines()[1:] == ["error: nixpkgs has no 'surikata'"]


def test_a_failed_build_shows_its_log(rebuild):
    done = rebuild('"unbuildable"')
    assert (done.returncode, done.stdout) == (1, "")
    assert "no compiler" in done.stderr


def test_it_refuses_to_swap_an_overridden_input_for_the_locked_one(rebuild):
    done = rebuild("42", pin="overridden")
    assert done.returncode == 2
    assert "other inputs than its flake.lock names" in done.stderr
