"""Reads each of the user's files once, so that an edit during the run changes nothing."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from tollgate.errors import UsageError, require_utf8

# A file is held in memory, sent to the roles and copied into the results.
LIMIT = 256_000_000

Read = Callable[[Path], bytes]  # reads a file, and has it stored with the results


@cache
def read(file: Path) -> bytes:
    require_utf8(file)
    try:
        if (size := file.stat().st_size) > LIMIT:
            raise UsageError(f"{file} has {size / 1e6:,.0f} MB, and an input may have {LIMIT / 1e6:.0f} MB.")
        if not file.is_file():
            raise UsageError(f"{file} is not a regular file.")
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None


def tails(name: str) -> list[Path]:
    """The places to try for another machine's path: /a/b/c gives a/b/c, b/c and c."""
    parts = [part for part in Path(name).parts if part not in ("/", "..")]
    return [Path(*parts[start:]) for start in range(len(parts))]
