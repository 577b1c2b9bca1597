"""The leak check: after a defence has stopped, its roles have to be as they were before it started."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from tollgate.model import conventions
from tollgate.model.definitions import Role
from tollgate.testbed import network_state
from tollgate.testbed.network_state import Item
from tollgate.testbed.testbed import Testbed
from tollgate_analysis.records import Link

# A process takes a moment to end, and the kernel to free a program.
SETTLING = 2.0


def _reset(setting: str, value: str) -> str | None:
    kind, _, name = setting.partition(" ")
    return shlex.join(["sysctl", "-w", f"{name}={value}"]) if kind == "sysctl" else None


@dataclass(frozen=True)
class Snapshot:
    items: Counter[Item]
    settings: dict[str, str]

    def changes(self, clean: "Snapshot") -> list[Item]:
        """What differs from `clean`, the most informative first: a rule before the chain that holds it."""
        added = sorted(self.items - clean.items, key=lambda it: ("policy accept" in it.text, -len(it.text)))
        # An interface that was there before has been changed, and must not be deleted.
        spared = {f"ip link delete {item.link}" for item in clean.items if item.link}
        return [
            *(Item(item.text) if item.removal in spared else item for item in added),
            *(Item(f"it has lost {text}") for text in sorted(item.text for item in clean.items - self.items)),
            # A setting that only one snapshot has belongs to a module that came or went.
            *(
                Item(f"{name} is {value}, and was {was}", _reset(name, was))
                for name, value in self.settings.items()
                if (was := clean.settings.get(name, value)) != value
            ),
        ]


@dataclass(frozen=True)
class Resource:
    kind: str  # process, module, mount, profile or eBPF program
    name: str
    detail: str = field(default="", compare=False)
    folder: str = field(default="", compare=False)  # a process's working directory
    stock: bool = field(default=False, compare=False)  # a module that ships with the kernel

    @property
    def item(self) -> Item:
        removals = {
            "module": f"rmmod {self.name}",
            "mount": f"umount {self.name.rpartition(' on ')[2]}",
        }
        detail = f": {self.detail}" if self.detail else ""
        return Item(f"the {self.kind} {self.name} is still there{detail}", removals.get(self.kind))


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
        items = network_state.parse(self._node.shell(network_state.SCRIPT, *self._interfaces))
        return Snapshot(items, self._node.result(settings))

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
        """What has appeared during the start is the defence's, since no workload runs at that time."""
        self._added = set(self._resources()) - self._before

    def _strays(self, defences: Sequence[str]) -> list[Item]:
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
        return [each.item for each in left if not each.stock]

    def _changes(self, defences: Sequence[str]) -> list[Item]:
        strays = self._strays(defences)  # first, since it unloads modules
        return self._snapshot().changes(self._clean[self._link]) + strays

    def left_by(self, defences: Sequence[str]) -> str | None:
        deadline = None
        while changes := self._changes(defences):
            if time.monotonic() > (deadline := deadline or time.monotonic() + SETTLING):
                removal = changes[0].removal
                return changes[0].text[:200] + (f"\n  Add to its `stop`: {removal}" if removal else "")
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
        """What the defence left behind, worded to follow its name. None if it left nothing."""
        with ThreadPoolExecutor() as pool:
            found = list(pool.map(lambda role: self._roles[role].left_by(defences), roles))
        changed = (
            f"left the {role} role changed: {what}" for role, what in zip(roles, found, strict=True) if what
        )
        return next(changed, None)
