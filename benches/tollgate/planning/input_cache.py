"""Reads each of the user's files once, so that an edit during the run changes nothing."""

from functools import cache
from pathlib import Path

from tollgate.errors import UsageError

# A file is held in memory, sent to the roles and copied into the results.
LIMIT = 256_000_000


@cache
def read(file: Path) -> bytes:
    try:
        if (size := file.stat().st_size) > LIMIT:
            raise UsageError(f"{file} has {size / 1e6:,.0f} MB, and an input may have {LIMIT / 1e6:.0f} MB.")
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None
