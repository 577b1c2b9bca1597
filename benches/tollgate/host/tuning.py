"""--tune: holds the host's clock speed steady for one run."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tollgate.errors import TollgateError, UsageError
from tollgate.host import privilege
from tollgate.host.cpus import CPUS, governors
from tollgate.host.facts import TURBO_OFF

# Takes triples of FILE NEW OLD. It restores OLD when its input closes, even if the harness was killed.
HOLD = """
trap '' HUP INT TERM PIPE
put() { while [ $# -gt 0 ]; do echo "$2" > "$1" || return; shift 3; done; }
restore() { while [ $# -gt 0 ]; do echo "$3" > "$1"; shift 3; done; }
put "$@" && echo held && cat > /dev/null
restore "$@"
"""


def settings(root: Path = CPUS) -> dict[Path, str]:
    """The switches that this host has, with their steady values."""
    wanted = dict.fromkeys(governors(root), "performance")
    wanted |= {root / name: off for name, off in TURBO_OFF.items() if (root / name).exists()}
    if not wanted:
        raise UsageError("--tune: this host has no governor and no turbo switch. Leave it out.")
    return wanted


@contextmanager
def steady(root: Path = CPUS) -> Iterator[None]:
    old = {file: file.read_text().strip() for file in settings(root)}
    changes = {file: new for file, new in settings(root).items() if new != old[file]}
    writable = all(os.access(file, os.W_OK) for file in changes) or os.geteuid() == 0
    sudo = [] if writable else privilege.sudo("The governor and turbo are set", ["--tune asks for it"])
    words = [word for file, new in changes.items() for word in (str(file), new, old[file])]
    with subprocess.Popen(
        [*sudo, "sh", "-c", HOLD, "sh", *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        process_group=0,
    ) as holder:
        assert holder.stdout
        if (said := holder.stdout.readline().strip()) != "held":
            raise TollgateError(f"--tune: the host refused a setting, so all are as they were: {said}")
        yield
