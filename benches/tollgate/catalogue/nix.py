"""Calls Nix on the catalogue. It imports little, since `list` and the shell's completion have to be quick."""

import codecs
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

MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
PATH_IN_STRING = (
    "a path such as ./x cannot stand inside a string, since the roles do not see your files. "
    'List it in `files` and write "${dir}/x", or in `build.sources`.'
)
HINTS = {
    "called with unexpected argument": "End the function's arguments with `...`, as in { params, ... }.",
    "cannot coerce an integer to a string": "Write ${toString number}.",
}


def outline(files: Sequence[Path] = ()) -> dict[str, Any]:
    """The catalogue with the kit's extensions and `files`, without validation."""
    manifest = os.environ.get("TOLLGATE_KIT")
    extensions = json.loads(Path(manifest).read_bytes())["extensions"] if manifest else []
    return dict(json.loads(evaluate(json.dumps({"extensions": [*extensions, *map(str, files)]}))[0]))


@cache
def evaluate(request: str) -> tuple[str, str]:
    """Evaluates a JSON request. Returns Nix's output and its log."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write(request)
        file.flush()
        command = ["nix-instantiate", "--store", "dummy://", "--eval", "--strict", "--json", "--show-trace"]
        command += [str(tree.ROOT / "hosts/catalogue/resolve.nix"), "--argstr", "request", file.name]
        try:
            done = subprocess.run(
                command, capture_output=True, encoding="utf-8", errors="replace", stdin=subprocess.DEVNULL
            )
        except FileNotFoundError:
            raise TollgateError(
                "nix-instantiate is missing, and it reads the catalogue. Install Nix or the package nix-bin."
            ) from None
    for path in files_read(done.stderr):
        if path.suffix == ".nix" and path.is_file():
            _require_plain_text(path)
    if done.returncode:
        raise UsageError(without_trace(done.stderr))
    return done.stdout, done.stderr


def files_read(log: str) -> set[Path]:
    """The extensions, and the files that they have read."""
    paths = map(Path, re.findall(r"^trace: reads (/.*)", log, re.MULTILINE))
    return {path / "default.nix" if path.is_dir() else path for path in paths}


def _require_plain_text(file: Path) -> None:
    """Nix takes a byte order mark for a syntax error, and keeps CRs in '' strings, which breaks scripts."""
    data = file.read_bytes()
    if data.startswith(MARKS):
        raise UsageError(
            f"{file} starts with a byte order mark, which Nix cannot read. Save it as plain UTF-8."
        )
    if re.search(rb"''[ \t]*\r\n", data):
        raise UsageError(
            f"{file} has Windows line ends (CRLF), which Nix keeps in '' strings. Save it with LF."
        )


def without_trace(stderr: str) -> str:
    """Nix's message, its position and the field that was being read, without the trace."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", stderr)
    # Newer versions print the trace first and the message last; older ones start with the message.
    message, _, rest = re.split(r"^\s*error:", text, flags=re.MULTILINE)[-1].strip().partition("\n")
    position = re.match(r"\s*at (/.*:\d+:\d+):", rest)
    field = re.search(r"tollgate: (/.*)", text)
    if re.search(r"addToStore|store 'dummy|dummy://", message):
        message = PATH_IN_STRING
    lines = [match[1] for match in (field, position) if match and "/hosts/catalogue/" not in match[1]]
    lines.append(message.replace("@path-in-string@", PATH_IN_STRING))
    return "\n  ".join(lines + [hint for sign, hint in HINTS.items() if sign in message])
