"""The images are ordinary OCI images."""

import json
import shutil
import subprocess
import tempfile

import pytest

pytestmark = pytest.mark.live


def test_the_security_image_runs_under_podman(tollgate):
    if not shutil.which("podman"):
        pytest.skip("this host has no podman")
    image = json.loads(tollgate("kit").stdout)["images"]["security"]
    # Not pytest's folder: podman takes only short paths.
    with tempfile.TemporaryDirectory() as store:
        podman = ["podman", "--root", f"{store}/root", "--runroot", f"{store}/run", "--runtime", "runc"]

        def output(*arguments, **options):
            return subprocess.check_output([*podman, *arguments], text=True, timeout=300, **options)

        try:
            name = output("pull", "--quiet", f"oci:{image}").split()[-1]
            run = ("run", "--rm", "--interactive", "--network=none", "--ulimit=host")
            hello = json.loads(output(*run, name, input=""))
            version = output(*run, "--entrypoint=suricata", name, "-V", input="")
        finally:
            output("rmi", "--all", "--force")
            subprocess.run(["umount", f"{store}/root/overlay"], capture_output=True)
    assert hello["result"]["cpus"] >= 1
    assert "Suricata version 8" in version
