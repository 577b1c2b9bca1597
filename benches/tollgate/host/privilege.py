"""User namespaces and sudo: the two ways to get the privilege that a testbed needs."""

import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cache as memoised
from typing import Literal

from tollgate.errors import TollgateError

Privilege = Literal["root", "user namespace"]

NAMESPACES = ("--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
NO_NAMESPACES = "this host allows no user namespaces"


@memoised
def user_namespaces_work() -> bool:
    trial = ["unshare", "--map-root-user", *NAMESPACES, "mount", "-t", "tmpfs", "tmpfs", "/tmp"]
    return subprocess.run(trial, capture_output=True).returncode == 0


def needed(why: Sequence[str]) -> Privilege:
    return "root" if why or os.geteuid() == 0 else "user namespace"


def sudo(purpose: str, why: Sequence[str]) -> list[str]:
    """The sudo prefix for a command. Any password is asked for now, while the user is there."""
    _announce(f"{purpose} with sudo, because {', and '.join(why)}.")
    try:
        refused = bool(subprocess.run(["sudo", "true"]).returncode)
    except FileNotFoundError:
        refused = True
    if refused:
        raise TollgateError(f"sudo is missing or was refused, and root is needed: {', and '.join(why)}.")
    return ["sudo", "--non-interactive", "env", f"PATH={os.environ['PATH']}"]


@memoised
def _announce(message: str) -> None:
    print(message, file=sys.stderr)


def prefix(why: Sequence[str]) -> list[str]:
    """The prefix that gives a command the privilege to build the testbed: sudo, unshare or nothing."""
    if os.geteuid() == 0:
        return []
    return sudo("The testbed is made", why) if why else ["unshare", "--map-root-user"]
