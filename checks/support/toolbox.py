"""A Debian 13 root with compilers and the real tools, which the host itself need not have."""

import copy
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.command import CHECKOUT
from tollgate.catalogue.loader import Catalogue
from tollgate.host import prerequisites
from tollgate_debian import builds, kernels, layers, sandbox

PACKAGES = ["clang", "libclang-rt-dev", "libbpf-dev", "iperf3", "suricata/trixie-backports", "tcpdump"]


class Toolbox:
    def __init__(self):
        prerequisites.install()
        os.environ["PATH"] += os.pathsep + sandbox.PATH
        known = Catalogue().all
        self.base = self.stack = layers.base(known.base.packages.debian)
        for packages in (builds.TOOLCHAIN, known.defences["sniffer"].build.packages.debian, PACKAGES):
            self.stack = layers.with_packages(self.stack, packages, "the toolbox")

    def with_kernel(self):
        """A toolbox that also holds a guest kernel, as `kernel`, and its build folder, as `kdir`."""
        box = copy.copy(self)
        box.kernel = kernels.prepare(self.base, kernels.DEFAULT, "the toolbox")
        box.kdir = f"/usr/lib/modules/{box.kernel.release}/build"
        packages = [box.kernel.headers, "cpio"]
        box.stack = layers.with_packages(self.stack + box.kernel.stack, packages, "the toolbox")
        return box

    @contextmanager
    def entered(self, cwd=CHECKOUT, packages=(), visible=()):
        """Words to put before one command, which gets its own network namespace.

        It sees the checkout, the temporary folder and the folders in `visible` at their own paths.
        """
        stack = layers.with_packages(self.stack, packages, "the toolbox")
        binds = {str(path): Path(path) for path in (tempfile.gettempdir(), CHECKOUT, *visible)}
        with sandbox.entered(stack.layers, binds, str(cwd)) as prefix:
            yield [*prefix, "sh", "-c", 'ln -sf gcc /usr/bin/cc; exec "$@"', "sh"]

    def run(self, command, cwd=CHECKOUT, packages=(), visible=(), **options):
        """As subprocess.run, with the output captured as text."""
        with self.entered(cwd, packages, visible) as prefix:
            defaults = {"capture_output": True, "text": True, "timeout": 600}
            return subprocess.run([*prefix, *map(str, command)], **defaults | options)

    def output(self, command, **options):
        """The standard output of a command that has to succeed."""
        done = self.run(command, **options)
        assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
        return done.stdout
