"""What shows, in every trial, that the server role is on the platform that was asked for."""

import re
from collections.abc import Iterator
from pathlib import Path

from tollgate.entries.definitions import Evidence
from tollgate.errors import NodeError, TrialError
from tollgate.rig.node import Node
from tollgate.rig.testbed import Order, Sign

BOOT_ID = "/proc/sys/kernel/random/boot_id"


def _boot(node: Node) -> str:
    """Tells running kernels apart, also two of one version."""
    try:
        return node.read(BOOT_ID).strip()
    except NodeError:
        raise
    except TrialError:
        return "no boot id"


def _own_kernel(server: Node, other: str, whose: str) -> Sign:
    return Sign(f"the server's kernel is not {whose}", lambda: _boot(server), lambda seen: seen != other)


def shared_kernel(server: Node, other: str, whose: str) -> Sign:
    return Sign(f"the server's kernel is {whose}", lambda: _boot(server), lambda seen: seen == other)


def printed(name: str, node: Node, evidence: Evidence) -> Sign:
    return Sign(
        name,
        lambda: node.attempt(evidence.command).text,
        lambda seen: bool(re.search(evidence.prints, seen, re.MULTILINE)),
    )


def of_container(order: Order, server: Node, machine: Node) -> Iterator[Sign]:
    if order.platform.own_kernel:
        yield _own_kernel(server, _boot(machine), "the host's")
        return
    yield shared_kernel(server, _boot(machine), "the guest's" if order.platform.machine else "the host's")
    look = ("readlink", "/proc/self/ns/pid")
    outside = machine.run(*look).strip()
    yield Sign(
        "the server has its own PID namespace", lambda: server.run(*look), lambda seen: seen != outside
    )


def of_guest(order: Order, server: Node) -> Iterator[Sign]:
    platform = order.platform
    yield _own_kernel(server, Path(BOOT_ID).read_text().strip(), "the host's")
    release = order.kit.machines[str(platform.machine)].kernel
    yield Sign(
        f"the server runs Linux {release}",
        lambda: server.read("/proc/sys/kernel/osrelease"),
        lambda seen: seen == release,
    )
    if wanted := " ".join(platform.cmdline):
        yield Sign(
            f"its kernel was started with {wanted}",
            lambda: server.read("/proc/cmdline"),
            lambda seen: set(wanted.split()) <= set(seen.split()),
        )


def declared(order: Order, server: Node) -> Iterator[Sign]:
    if proof := order.platform.proof:
        yield printed(f"{' '.join(proof.command)} prints '{proof.prints}'", server, proof)
