"""What shows, in every trial, that the server role is on the platform that was asked for."""

import re
from collections.abc import Iterator
from pathlib import Path

from tollgate.errors import NodeError, TrialError
from tollgate.model.definitions import Evidence
from tollgate.testbed.node import Node
from tollgate.testbed.testbed import BootRequest, PlatformCheck

BOOT_ID = "/proc/sys/kernel/random/boot_id"


def _boot(node: Node) -> str:
    """The kernel's boot id, which tells running kernels apart even if they have the same version."""
    try:
        return node.read(BOOT_ID).strip()
    except NodeError:
        raise
    except TrialError:
        return "no boot id"


def _own_kernel(server: Node, other: str, whose: str) -> PlatformCheck:
    return PlatformCheck(
        f"the server's kernel is not {whose}", lambda: _boot(server), lambda seen: seen != other
    )


def shared_kernel(server: Node, other: str, whose: str) -> PlatformCheck:
    return PlatformCheck(f"the server's kernel is {whose}", lambda: _boot(server), lambda seen: seen == other)


def printed(name: str, node: Node, evidence: Evidence) -> PlatformCheck:
    return PlatformCheck(
        name,
        lambda: node.attempt(evidence.command).text,
        lambda seen: bool(re.search(evidence.prints, seen, re.MULTILINE)),
    )


def of_container(request: BootRequest, server: Node, machine: Node) -> Iterator[PlatformCheck]:
    if request.platform.own_kernel:
        yield _own_kernel(server, _boot(machine), "the host's")
        return
    yield shared_kernel(server, _boot(machine), "the guest's" if request.platform.machine else "the host's")
    look = ("readlink", "/proc/self/ns/pid")
    outside = machine.run(*look).strip()
    yield PlatformCheck(
        "the server has its own PID namespace", lambda: server.run(*look), lambda seen: seen != outside
    )


def of_guest(request: BootRequest, server: Node) -> Iterator[PlatformCheck]:
    platform = request.platform
    yield _own_kernel(server, Path(BOOT_ID).read_text().strip(), "the host's")
    release = request.kit.machines[str(platform.machine)].kernel
    yield PlatformCheck(
        f"the server runs Linux {release}",
        lambda: server.read("/proc/sys/kernel/osrelease"),
        lambda seen: seen == release,
    )
    if wanted := " ".join(platform.cmdline):
        yield PlatformCheck(
            f"its kernel was started with {wanted}",
            lambda: server.read("/proc/cmdline"),
            lambda seen: set(wanted.split()) <= set(seen.split()),
        )


def declared(request: BootRequest, server: Node) -> Iterator[PlatformCheck]:
    if proof := request.platform.proof:
        yield printed(f"{' '.join(proof.command)} prints '{proof.prints}'", server, proof)
