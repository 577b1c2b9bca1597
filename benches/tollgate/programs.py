"""Runs a program on the host."""

import subprocess
from pathlib import Path

from tollgate.errors import TollgateError, tail


def run(*command: str | Path, name: str | None = None) -> str:
    """Its standard output. A failure shows the end of what it printed."""
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL
        )
    except FileNotFoundError:
        raise TollgateError(
            f"{command[0]} is not installed. `tollgate doctor` lists what is needed."
        ) from None
    if done.returncode:
        raise TollgateError(f"{name or Path(command[0]).name} failed:{tail(done.stdout + done.stderr)}")
    return done.stdout
