"""The leak check: after a defence has stopped, its roles have to be as they were before it started."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from tollgate.model import conventions
from tollgate.model.definitions import Role
from tollgate.testbed.testbed import Testbed
from tollgate_analysis.records import Link

LIST_STATE = """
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


@dataclass(frozen=True)
class Resource:
    kind: str  # process, module, mount, profile or eBPF program
    name: str
    detail: str = field(default="", compare=False)
    folder: str = field(default="", compare=False)  # a process's working directory
    stock: bool = field(default=False, compare=False)  # a module that ships with the kernel

    def __str__(self) -> str:
        return f"the {self.kind} {self.name} is still there" + (f": {self.detail}" if self.detail else "")


class RoleCheck:
    """Watches one role over one boot."""

    def __init__(self, testbed: Testbed, role: Role) -> None:
        self._node = testbed.nodes[role]
        self._interfaces = testbed.interfaces(role)
        self._own_kernel = testbed.accelerator is not None and not testbed.opaque
        self._alone = role == "security"
        self._clean: dict[Link, Snapshot] = {}
        self._added: set[Resource] = set()

    def _snapshot(self) -> Snapshot:
        settings = self._node.submit(
            "state.settings", interfaces=self._interfaces, own_kernel=self._own_kernel
        )
        text = self._node.shell(LIST_STATE, *self._interfaces)
        # A table without a chain is no hook, and a link's state follows its carrier with a delay.
        lines = Counter(
            re.sub(r" state \w+|NO-CARRIER,| refcnt \d+| \[.*\]$", "", line.strip())
            for line in text.splitlines()
            if not re.match(r"table |\s*}?$", line)
        )
        return Snapshot(lines, self._node.result(settings))

    def _resources(self) -> list[Resource]:
        found = self._node.call("state.resources", own_kernel=self._own_kernel, data=conventions.DATA)
        return [Resource(**fields) for fields in found]

    def before_start(self, link: Link) -> None:
        """The role has one clean state for each choice of link settings."""
        if link not in self._clean:
            self._clean[link] = self._snapshot()
        self._link = link
        self._before = set(self._resources())

    def after_start(self) -> None:
        """Workloads bring processes, modules and mounts too, but never while a defence starts."""
        self._added = set(self._resources()) - self._before

    def _strays(self, defences: Sequence[str]) -> list[str]:
        folders = [conventions.folder(name) for name in defences]
        left = [
            each
            for each in self._resources()
            if each in self._added
            # No workload runs in the security role, so there every new process is the defence's.
            or (
                each.kind == "process"
                and each not in self._before
                and (self._alone or each.folder in folders)
            )
        ]
        # The kernel loads its own modules on demand and never unloads them, though some add hooks.
        stock = [each for each in left if each.stock]
        if stock and self._own_kernel:
            self._node.attempt(["rmmod", *(each.name for each in stock)])
        self._added -= set(stock)
        return [str(each) for each in left if not each.stock]

    def _changes(self, defences: Sequence[str]) -> list[str]:
        strays = self._strays(defences)  # first, since it unloads modules
        return self._snapshot().changes(self._clean[self._link]) + strays

    def left_by(self, defences: Sequence[str]) -> str | None:
        deadline = None
        while changes := self._changes(defences):
            if time.monotonic() > (deadline := deadline or time.monotonic() + SETTLING):
                return changes[0][:160]
            time.sleep(0.1)
        return None


class LeakCheck:
    def __init__(self, testbed: Testbed) -> None:
        self._roles = {role: RoleCheck(testbed, role) for role in testbed.nodes}

    @contextmanager
    def starting(self, roles: Sequence[Role], link: Link) -> Iterator[None]:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda role: self._roles[role].before_start(link), roles))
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
