"""Converts a file parameter on the host, with a program from its entry's build, before anything boots."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as memoised
from pathlib import Path

from pydantic import JsonValue

from tollgate import cache
from tollgate.errors import TollgateError, UsageError, tail
from tollgate.model import conventions
from tollgate.model.plan import LargeInput

# The file is copied into the results, and what is made of it into the cache and two roles.
LIMIT = 4_000_000_000


@dataclass(frozen=True)
class Conversion:
    source: LargeInput
    output: Path
    facts: JsonValue  # what the converter printed

    def path(self, entry: str) -> str:
        """The path of the converted file in the roles. Its name is a hash."""
        return f"{conventions.DATA}/{entry}/{self.output.parent.name}"

    def context(self, entry: str) -> dict[str, JsonValue]:
        return {"path": self.path(entry), "facts": self.facts}


@memoised
def convert(command: tuple[str, ...], file: Path) -> Conversion:
    """The command gets the input and the output. It prints JSON, or exits with 2 and says what is wrong."""
    try:
        if (size := file.stat().st_size) > LIMIT:
            raise UsageError(f"{file} has {size / 1e6:,.0f} MB, and it may have {LIMIT / 1e6:,.0f} MB.")
        source = LargeInput(file, cache.file_digest(file))
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None

    def fill(folder: Path) -> None:
        written = file.stat().st_mtime_ns
        (folder / "facts.json").write_text(_run(command, file, folder / "output"))
        if (file.stat().st_mtime_ns, file.stat().st_size) != (written, size):
            raise UsageError(f"{file} changed while it was read. Wait until it is complete.")

    # The command's path holds the hash of its build.
    folder = cache.entry("converted", cache.digest(command[-1], source.digest), fill)
    return Conversion(source, folder / "output", json.loads((folder / "facts.json").read_text()))


def _run(command: Sequence[str], file: Path, output: Path) -> str:
    done = subprocess.run([*command, file, output], capture_output=True, text=True, errors="replace")
    if done.returncode == UsageError.status:
        raise UsageError(f"{file}: {done.stderr.strip()}")
    if done.returncode:
        raise TollgateError(f"{file} could not be converted:{tail(done.stderr)}")
    return done.stdout
