"""What a defence could leave behind in a role."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from tollgate.entries.definitions import Role
from tollgate.rig import service
from tollgate.rig.testbed import Testbed

LOOK = """
nft --stateless list ruleset
printf '%s\\n' link address 'route show table all' rule | ip -oneline -batch -
ip -oneline xfrm state 2>/dev/null && ip -oneline xfrm policy || true
tc qdisc
for interface; do ethtool --show-features "$interface"; done
cat /proc/net/netfilter/nfnetlink_queue /proc/net/ip_tables_names 2>/dev/null || true
"""

# A process takes a moment to end, and the kernel to free a program.
SETTLING = 2.0


@dataclass(frozen=True)
class Snapshot:
    lines: Counter[str]  # hooks, queues, routes, tunnels and link settings
    settings: dict[str, str]

    def changes(self, clean: "Snapshot") -> list[str]:
        # A setting that one of them lacks belongs to a module that came or went.
        return [
            *sorted(self.lines - clean.lines, key=lambda line: ("policy accept" in line, -len(line))),
            *(f"it has lost {line}" for line in sorted(clean.lines - self.lines)),
            *(
                f"{name} is {value}, and was {clean.settings[name]}"
                for name, value in self.settings.items()
                if clean.settings.get(name, value) != value
            ),
        ]


class Residue:
    """Watches one role over one boot."""

    def __init__(self, testbed: Testbed, role: Role) -> None:
        self._node = testbed.nodes[role]
        self._interfaces = testbed.interfaces(role)
        self._own_kernel = testbed.accelerator is not None and not testbed.opaque
        self._alone = role == "security"
        self._clean: dict[object, Snapshot] = {}
        self._brought: list[str] = []

    def _snapshot(self) -> Snapshot:
        settings = self._node.submit(
            "residue.settings", interfaces=self._interfaces, own_kernel=self._own_kernel
        )
        text = self._node.shell(LOOK, *self._interfaces)
        # A table without a chain is no hook, and a link's state follows its carrier with a delay.
        lines = Counter(
            re.sub(r" state \w+| refcnt \d+| \[.*\]$", "", line.strip())
            for line in text.splitlines()
            if not re.match(r"table |\s*}?$", line)
        )
        return Snapshot(lines, self._node.result(settings))

    def _things(self) -> dict[str, str]:
        return dict(self._node.call("residue.things", own_kernel=self._own_kernel))

    def before_start(self, wiring: object) -> None:
        """`wiring` tells apart the states in which the role counts as clean."""
        if wiring not in self._clean:
            self._clean[wiring] = self._snapshot()
        self._wiring = wiring
        self._before = self._things()

    def after_start(self) -> None:
        """Workloads bring processes, modules and mounts too, but never while a defence starts."""
        self._brought = [name for name in self._things() if name not in self._before]

    def _strays(self, defences: Sequence[str]) -> list[str]:
        # No workload runs in the security role, so there every new process is the defence's.
        folders = ("",) if self._alone else tuple(f" in {service.folder(name)}" for name in defences)
        left = {
            name: detail
            for name, detail in self._things().items()
            if name in self._brought
            or (name.startswith("the process") and detail.endswith(folders) and name not in self._before)
        }
        # The kernel loads its own modules on demand, and never unloads them. Some of those hook in at once.
        stock = [
            name
            for name, line in left.items()
            if name.startswith("the module") and not re.search(r"\(\w*O\w*\)$", line)
        ]
        if stock and self._own_kernel:
            self._node.attempt(["rmmod", *(name.split()[-1] for name in stock)])
        self._brought = [name for name in self._brought if name not in stock]
        return [
            f"{name} is still there: {left[name]}".removesuffix(": ") for name in left if name not in stock
        ]

    def _changes(self, defences: Sequence[str]) -> list[str]:
        strays = self._strays(defences)  # first, since it unloads modules
        return self._snapshot().changes(self._clean[self._wiring]) + strays

    def left_by(self, defences: Sequence[str]) -> str | None:
        deadline = None
        while changes := self._changes(defences):
            if time.monotonic() > (deadline := deadline or time.monotonic() + SETTLING):
                return changes[0][:160]
            time.sleep(0.1)
        return None


class Residues:
    def __init__(self, testbed: Testbed) -> None:
        self._roles = {role: Residue(testbed, role) for role in testbed.nodes}

    @contextmanager
    def starting(self, roles: Sequence[Role], wiring: object) -> Iterator[None]:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda role: self._roles[role].before_start(wiring), roles))
            yield
            list(pool.map(lambda role: self._roles[role].after_start(), roles))

    def left(self, roles: Sequence[Role], defences: Sequence[str]) -> str | None:
        """The end of a sentence that starts with the defence's name, or None if all is clean."""
        with ThreadPoolExecutor() as pool:
            found = list(pool.map(lambda role: self._roles[role].left_by(defences), roles))
        changed = (
            f"left the {role} role changed: {what}" for role, what in zip(roles, found, strict=True) if what
        )
        return next(changed, None)
