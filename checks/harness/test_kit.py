"""The Debian source's kit."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tollgate import cache
from tollgate.host import prerequisites
from tollgate.kits import images, kit

pytestmark = pytest.mark.live


def build(*include):
    prerequisites.install()
    request = {"TOLLGATE_KIT_REQUEST": json.dumps({"extensions": [], "include": include})}
    done = subprocess.run(
        kit.DEBIAN_SOURCE, env=os.environ | request, capture_output=True, text=True, check=True
    )
    return Path(done.stdout.strip()), done.stderr


def read(*include):
    return kit.Kit.model_validate_json(build(*include)[0].read_text())


def test_the_manifest_passes_the_schema_and_a_second_build_does_nothing():
    manifest, _ = build("vm", "kmod")
    assert build("vm", "kmod") == (manifest, "")
    built = kit.Kit.model_validate_json(manifest.read_text())
    assert {"sniffer", "kmod", "redis", "vm"} <= set(built.contents)
    assert built.machines["vm"].kernel.startswith("6.12.")
    top = images.read(built.images["security"]).layers[-1]
    assert cache.file_digest(top.blob) == top.blob.name
    assert (top.folder() / "opt/tollgate/kmod/lib/tollgate.ko").exists()


def test_a_kit_holds_only_what_is_asked_for_and_can_be_pooled_with_the_others():
    b3, b6 = read("container", "sniffer"), read("vm", "suricata")
    assert b3.machines == {}
    assert not {"linux", "suricata"} & b3.versions.keys()
    assert {"linux", "suricata"} <= b6.versions.keys()
    assert "kmod" not in b6.contents
    assert b3.hash == b6.hash != read("container", "seccomp").hash


def test_a_role_that_fails_to_start_shows_the_end_of_its_log(tollgate):
    manifest = json.loads(build("vm")[0].read_text())
    manifest["machines"]["vm"]["runners"]["client"] += ["-device", "no-such-card"]
    (broken := tollgate.cwd / "kit.json").write_text(json.dumps(manifest))
    environment = os.environ | {"TOLLGATE_KIT": str(broken)}
    result = tollgate.measure("b5", "--workload", "redis", "--accelerator", "tcg", env=environment)
    assert result.status == 1
    assert "the client role did not start" in result.stderr
    assert "'no-such-card' is not a valid device model name" in result.stderr
