"""Prints a folder with nixfmt and deadnix. Debian has neither, so they are built from their crates, once."""

import os
import tomllib
from pathlib import Path

from tollgate import cache, programs
from tollgate.catalogue.loader import Catalogue
from tollgate_debian import builds, layers, sandbox

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
CRATES = [pin.replace("==", "@") for pin in PROJECT["tool"]["tollgate"]["lint-crates"]]
RUST = ["cargo/trixie-backports", "rustc/trixie-backports"]

# Static, since they run on the host, whose C library may be older.
INSTALL = """
ln -sf gcc /usr/bin/cc
export RUSTFLAGS='-C target-feature=+crt-static -C debuginfo=0'
cargo install --quiet --debug --locked --target x86_64-unknown-linux-gnu --root /out "$@"
"""


def build(folder):
    stack = layers.base(Catalogue().all.base.packages.debian)
    for packages in (builds.TOOLCHAIN, RUST):
        stack = layers.with_packages(stack, packages, "the Nix linters")
    layers.announce(f"building {', '.join(CRATES)}")
    # The crates are fetched with the host's proxy and its trust in certificates.
    proxies = [f"{name}={value}" for name, value in os.environ.items() if name.lower().endswith("_proxy")]
    binds = {"/out": folder, "/etc/ssl/certs": Path("/etc/ssl/certs")}
    with sandbox.entered(stack.layers, binds, network=True) as prefix:
        programs.run(*prefix, *proxies, "sh", "-euc", INSTALL, "sh", *CRATES, name="cargo")


if __name__ == "__main__":
    os.environ["PATH"] += os.pathsep + sandbox.PATH
    print(cache.entry("builds", cache.digest(CRATES, INSTALL), build) / "bin")
