"""Installs the programs that the tests need on the host."""

from tollgate.host import prerequisites

PACKAGES = {
    "git": "git",
    "chromium": "chromium",
    "ssh": "openssh-client",
    "podman": "podman",
    "/usr/share/texlive/texmf-dist/tex/latex/booktabs/booktabs.sty": "texlive-latex-recommended",
}

if __name__ == "__main__":
    prerequisites.install(prerequisites.PACKAGES | PACKAGES)
