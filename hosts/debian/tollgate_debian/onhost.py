"""Runs Debian 13 programs on the host, whatever C library that has."""

import shlex
import subprocess
from pathlib import Path

from tollgate import cache
from tollgate_debian.layers import Stack


def command(stack: Stack, program: Path) -> list[str]:
    folders = [layer.folder() / "usr/lib/x86_64-linux-gnu" for layer in stack.layers]
    loader = next(file for folder in reversed(folders) if (file := folder / "ld-linux-x86-64.so.2").exists())
    return [str(loader), "--library-path", ":".join(map(str, reversed(folders))), str(program)]


def programs(stack: Stack) -> Path:
    """A folder for the PATH, with the programs of the top layer."""

    def fill(folder: Path) -> None:
        for program in stack.layers[-1].folder().glob("usr/*bin/*"):
            words, entry = command(stack, program), folder / program.name
            if program.is_symlink() or entry.exists():
                continue
            # Scripts and static programs need no dynamic loader, and it refuses them.
            if subprocess.run([words[0], "--verify", program], capture_output=True).returncode:
                entry.symlink_to(program)
            else:
                entry.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
                entry.chmod(0o755)

    return cache.entry("builds", cache.digest([layer.folder() for layer in stack.layers]), fill)
