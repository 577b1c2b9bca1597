"""Errors whose message is written for the user."""

import difflib
import errno
from collections.abc import Iterable, Mapping

FULL = (errno.ENOSPC, errno.EDQUOT)


class TollgateError(Exception):
    """The run cannot go on."""

    status = 1


class UsageError(TollgateError):
    """The command line or one of the user's files is wrong."""

    status = 2


class TrialError(TollgateError):
    """This trial measures nothing, but the next one may."""


class StartError(TrialError):
    """A defence or a server did not start."""

    def __init__(self, message: str, logs: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.logs = logs or {}  # by file name


class WorkloadError(TrialError):
    """The workload's tool or server failed, which says nothing against the defence's proof."""


class NodeError(TrialError):
    """A role no longer answers, so the testbed has to be booted again."""


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.4)
    hint = f"Did you mean {nearest[0]}?" if nearest else f"Known: {', '.join(names) or 'none'}."
    return UsageError(f"unknown {what} '{name}'. {hint}")


def listed(items: Iterable[str], limit: int = 8) -> str:
    """The first items, each on an indented line of its own."""
    lines = [item[:400] for item in items]
    shown = lines if len(lines) <= limit + 1 else [*lines[:limit], f"and {len(lines) - limit:,} more"]
    return "".join(f"\n  {line}" for line in shown)


def require_utf8(*names: object) -> None:
    """Refuses a file name that is not UTF-8, since Nix and run.json cannot hold it."""
    for name in map(str, names):
        if any("\udc80" <= character <= "\udcff" for character in name):
            raise UsageError(f"the name {name} is not UTF-8. Rename the file or folder.")


def full_disk(error: OSError) -> str:
    return f"{error.filename or 'cannot write'}: {error.strerror}. Free some space there."


def tail(log: str, lines: int = 12) -> str:
    """The end of a log, indented to stand under a message."""
    return "".join(f"\n    {line[:300]}" for line in log.strip().splitlines()[-lines:])
