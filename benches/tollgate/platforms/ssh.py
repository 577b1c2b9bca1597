"""The three roles on real hosts. Each runs from its image, on interfaces that it borrows from its host."""

import base64
import json
import re
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from tollgate import cache
from tollgate.errors import TollgateError, UsageError, tail
from tollgate.host import lock
from tollgate.kits import images
from tollgate.model import conventions
from tollgate.model.definitions import ROLES, Links, Role
from tollgate.model.inventory import Inventory
from tollgate.platforms import checks
from tollgate.testbed import links
from tollgate.testbed.node import CALL_TIMEOUT, Node
from tollgate.testbed.testbed import BootRequest, RealHost, Testbed
from tollgate_analysis.records import Host

SCRIPT = Path(__file__).with_name("ssh-host.sh")
# One line without a backslash or a single quote, so that any login shell passes it on unchanged.
AS_ROOT = (
    'script=$(echo "$0" | base64 -d); [ "$(id -u)" = 0 ] && sudo= || sudo="sudo -n"; '
    'exec $sudo sh -c "$script" sh "$SSH_CONNECTION" "$@"'
)
# A testbed may boot again in the middle of an unattended run, so ssh must never prompt.
OPTIONS = ("BatchMode=yes", "ClearAllForwardings=yes", "RemoteCommand=none", "ServerAliveInterval=30")
SSH_FAILED = 255


class Busy(Exception):
    """Another run has the host."""


class Remote:
    def __init__(self, request: BootRequest, inventory: Inventory, role: Role) -> None:
        self._role = role
        self._inventory = inventory
        self._machine = inventory.machine(role)
        self._image = images.read(request.kit.images[role])
        self._layers = {layer.blob.name: layer.blob for layer in self._image.layers}
        self._log = request.namespaces.folder / f"{role}.log"

    def _command(self, *arguments: str) -> list[str]:
        config = ["-F", str(self._inventory.ssh_config)] if self._inventory.ssh_config else []
        script = base64.b64encode(SCRIPT.read_bytes()).decode()
        remote = shlex.join(["sh", "-c", AS_ROOT, script, self._machine.cache, *arguments])
        return ["ssh", *config, "-T", *(f"-o{option}" for option in OPTIONS), self._machine.host, remote]

    def _failure(self, status: int | None, log: str) -> TollgateError:
        host = self._machine.host
        if status == SSH_FAILED:
            cause = f"cannot be reached. `ssh {host} true` has to work without a prompt."
        else:
            cause = "failed. It needs root, or sudo without a password."
            cause = cause if "sudo" in log else "failed."
        return TollgateError(f"{host}, the host of the {self._role} role, {cause}{tail(log)}")

    def _run(self, *arguments: str, stdin: IO[bytes] | int = subprocess.DEVNULL) -> str:
        try:
            done = subprocess.run(
                self._command(*arguments), stdin=stdin, capture_output=True, text=True, errors="replace"
            )
        except FileNotFoundError:
            raise TollgateError("ssh is not installed. Install OpenSSH's client.") from None
        if done.returncode:
            raise self._failure(done.returncode, done.stderr)
        return done.stdout

    def supply(self) -> None:
        """Copies the layers that the host lacks."""
        missing = re.findall(r"missing (\w+)$", self._run("missing", *self._layers), re.MULTILINE)
        if missing:
            size = sum(self._layers[digest].stat().st_size for digest in missing)
            print(f"Copying {size / 1e6:.0f} MB of programs to {self._machine.host}.", file=sys.stderr)
        for digest in missing:
            with self._layers[digest].open("rb") as blob:
                self._run("store", digest, stdin=blob)

    def start(self, stack: ExitStack) -> tuple[Node, dict[str, Any]]:
        """The role's agent, and what its host says of itself. Closing `stack` ends it."""
        lease = {
            "agent": self._image.command,
            "interfaces": list(self._inventory.interfaces(self._role).values()),
            "lock": lock.name(),
            "purpose": lock.purpose(),
        }
        *python, package = self._image.command
        command = [*self._image.environment, *python, f"{package}.lease", json.dumps(lease)]
        ours, theirs = socket.socketpair()
        with theirs, self._log.open("wb") as log:
            # ssh gets a process group of its own, so that Ctrl-C reaches only the harness.
            process = subprocess.Popen(
                self._command("enter", *self._layers, "--", *command),
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=log,
                process_group=0,
            )
        stack.callback(self._stop, process, ours)
        if (greeting := _greeting(ours)) is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            raise self._failure(process.returncode, self._read_log())
        if "busy" in greeting:
            raise Busy(f"Waiting for another run to end on {self._machine.host}: {greeting['busy']}")
        if "refused" in greeting:
            raise UsageError(
                f"{self._machine.host}, the host of the {self._role} role: {greeting['refused']}."
            )
        return Node(self._role, ours, self._read_log), greeting

    def _read_log(self) -> str:
        return re.sub(r"\n+", "\n", self._log.read_text(errors="replace"))

    def _stop(self, process: "subprocess.Popen[bytes]", channel: socket.socket) -> None:
        with channel, suppress(OSError):
            channel.shutdown(socket.SHUT_RDWR)
        try:
            process.wait(CALL_TIMEOUT)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        for fault in re.findall(r"^not restored: .*", self._read_log(), re.MULTILINE):
            print(f"warning: {self._machine.host}: {fault}", file=sys.stderr)


def _greeting(channel: socket.socket) -> dict[str, Any] | None:
    """Reads the line that lease.py prints.

    It skips a login script's output, and reads none of the agent's.
    """
    channel.settimeout(2 * CALL_TIMEOUT)
    with channel.makefile("rb", buffering=0) as lines, suppress(OSError):
        for text in lines:
            if text.startswith(b"tollgate: {"):
                channel.settimeout(None)
                return dict(json.loads(text.removeprefix(b"tollgate: ")))
    return None


def _describe(node: Node, name: str) -> RealHost:
    def field(file: str, key: str) -> str:
        found = re.search(rf"^{key}\s*: *(.*)", node.read(file), re.MULTILINE)
        return found[1] if found else ""

    hello, cpu = node.hello(), field("/proc/cpuinfo", "model name")
    description = Host(
        id=cache.digest(name, cpu)[:12],
        cpu=cpu,
        cores=hello["cpus"],
        memory=int(field("/proc/meminfo", "MemTotal").split()[0]) << 10,
        kernel=hello["kernel"],
    )
    return RealHost(description, node.read("/proc/sys/kernel/random/boot_id"))


def _start_all(
    starts: Sequence[Callable[[ExitStack], tuple[Node, dict[str, Any]]]], outside: ExitStack
) -> list[tuple[Node, dict[str, Any]]]:
    """While one host is busy, the others are released again. Otherwise two runs could deadlock."""
    announced = False
    while True:
        try:
            with ExitStack() as stack:
                started = [start(stack) for start in starts]
                outside.enter_context(stack.pop_all())
                return started
        except Busy as busy:
            if not announced:
                print(busy, file=sys.stderr)
            announced = True
            time.sleep(3)


def boot(request: BootRequest) -> Testbed:
    inventory = request.inventory
    assert inventory
    remotes = [Remote(request, inventory, role) for role in ROLES]
    for remote in remotes:
        remote.supply()
    started = _start_all([remote.start for remote in remotes], request.namespaces.outside)

    nodes, hosts = {}, {}
    ends: Links = {}
    for role, (node, greeting) in zip(ROLES, started, strict=True):
        nodes[role], hosts[role] = node, _describe(node, greeting["name"])
        ends[role] = {
            peer: request.topology.links[role][peer].model_copy(
                update={"interface": name, "mac": greeting["macs"][name]}
            )
            for peer, name in inventory.interfaces(role).items()
        }
        for end in ends[role].values():
            node.run("ip", "link", "set", "dev", end.interface, "up")
    macs = {
        conventions.mac_placeholder(role, peer).encode(): end.mac.encode()
        for role in ROLES
        for peer, end in ends[role].items()
    }
    for node in nodes.values():
        node.placeholders = macs
    server = nodes["server"]
    shown = [
        checks.shared_kernel(server, hosts["server"].kernel.strip(), "its host's"),
        *checks.declared(request, server),
    ]
    testbed = Testbed(nodes, ends, "machine", None, hosts=hosts, checks=shown)
    links.await_carrier(testbed)
    return testbed
