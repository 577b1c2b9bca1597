"""Installs the programs that the tests need on the host."""

from tollgate.host import prerequisites

PACKAGES = {
    "git": "git",
    "chromium": "chromium",
    "ssh": "openssh-client",
    "podman": "podman",
}

if __name__ == "__main__":
    prerequisites.install(prerequisites.PACKAGES | PACKAGES)
