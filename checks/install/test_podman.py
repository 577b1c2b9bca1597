"""The images are ordinary OCI images."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.live

# podman's own defaults are above what a confined CI job may set.
LIMITS = ("--ulimit=nofile=1024", "--ulimit=nproc=1024")


def test_the_security_image_runs_under_podman(tollgate):
    if not shutil.which("podman"):
        pytest.skip("this host has no podman")
    image = Path(json.loads(tollgate("kit").stdout)["images"]["security"])
    # Not pytest's folder: podman takes only short paths.
    with tempfile.TemporaryDirectory() as store:
        podman = ["podman", "--root", f"{store}/root", "--runroot", f"{store}/run", "--runtime", "runc"]

        def output(*arguments, **options):
            return subprocess.check_output([*podman, *arguments], text=True, timeout=300, **options)

        try:
            # podman names the image after the path, and takes no name with a part such as .cache.
            name = output("pull", "--quiet", f"oci:{image.name}", cwd=image.parent).split()[-1]
            run = ("run", "--rm", "--interactive", "--network=none", *LIMITS)
            hello = json.loads(output(*run, name, input=""))
            version = output(*run, "--entrypoint=suricata", name, "-V", input="")
        finally:
            output("rmi", "--all", "--force")
            subprocess.run(["umount", f"{store}/root/overlay"], capture_output=True)
    assert hello["result"]["cpus"] >= 1
    assert "Suricata version 8" in version
