"""Calls Nix on the catalogue. It imports little, since `list` and the shell's completion have to be quick."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tollgate import tree
from tollgate.errors import TollgateError, UsageError


def outline(files: Sequence[Path] = ()) -> dict[str, Any]:
    """The catalogue with the kit's extensions and these, unchecked."""
    manifest = os.environ.get("TOLLGATE_KIT")
    extensions = json.loads(Path(manifest).read_bytes())["extensions"] if manifest else []
    return dict(json.loads(evaluate(json.dumps({"extensions": [*extensions, *map(str, files)]}))[0]))


@cache
def evaluate(request: str) -> tuple[str, str]:
    """The answer, and what Nix logged."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write(request)
        file.flush()
        command = ["nix-instantiate", "--store", "dummy://", "--eval", "--strict", "--json", "--show-trace"]
        command += [str(tree.ROOT / "hosts/catalogue/resolve.nix"), "--argstr", "request", file.name]
        try:
            done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        except FileNotFoundError:
            raise TollgateError(
                "nix-instantiate is missing, and it reads the catalogue. Install Nix or the package nix-bin."
            ) from None
    if done.returncode:
        raise UsageError(without_trace(done.stderr))
    return done.stdout, done.stderr


def without_trace(stderr: str) -> str:
    """Nix's message, its position and the field that was being read."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", stderr)
    # Newer versions print the trace first and the message last; older ones start with the message.
    message, _, rest = text.rpartition("error:")[2].strip().partition("\n")
    position = re.match(r"\s*at (/.*:\d+:\d+):", rest)
    field = re.search(r"tollgate: (.*)", text)
    where: Sequence[str] = [match[1] for match in (field, position) if match]
    return "\n  ".join([*where, message]) if where else message
