"""Starts roles as OCI containers, through the agent of the machine that they run on."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from tollgate.kits.images import Image
from tollgate.model.conventions import DATA
from tollgate.model.definitions import Links, Role, Topology
from tollgate.platforms.runtimes import Runtime
from tollgate.testbed.namespaces import launch
from tollgate.testbed.node import Node

CAPABILITIES = (
    *(
        "BPF",
        "CHOWN",
        "DAC_OVERRIDE",
        "FOWNER",
        "IPC_LOCK",
        "KILL",
        "NET_ADMIN",
        "NET_BIND_SERVICE",
        "NET_RAW",
    ),
    *(
        "PERFMON",
        "SETGID",
        "SETPCAP",
        "SETUID",
        "SYS_ADMIN",
        "SYS_CHROOT",
        "SYS_NICE",
        "SYS_PTRACE",
        "SYSLOG",
    ),
)

# Symbolic links keep the mount options short, and free of the commas and colons that a user's path may hold.
STACK = """
mkdir -p "$1/memory" "$1/root" "$2"; cd "$1"; shift 2
mount -t tmpfs tmpfs memory; mkdir memory/upper memory/work
n=0; for layer; do ln -s "$layer" $n; lower=$n${lower:+:$lower}; n=$((n + 1)); done
mount -t overlay overlay -o "lowerdir=$lower,upperdir=memory/upper,workdir=memory/work" root
: > net; unshare --net=net true
"""


def _specification(name: str, image: Image, bundle: str, data: str, guest_kernel: bool) -> dict[str, object]:
    capabilities = [f"CAP_{name}" for name in (*CAPABILITIES, *(["SYS_MODULE"] if guest_kernel else []))]
    return {
        "ociVersion": "1.0.2",
        "hostname": name,
        "root": {"path": f"{bundle}/root"},
        "process": {
            "user": {"uid": 0, "gid": 0},
            "args": image.command,
            "env": image.environment,
            "cwd": "/",
            "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
        },
        "mounts": [
            {"destination": "/proc", "type": "proc", "source": "proc"},
            {
                "destination": "/sys",
                "type": "sysfs",
                "source": "sysfs",
                "options": ["ro", "nosuid", "nodev", "noexec"],
            },
            {"destination": "/dev", "type": "tmpfs", "source": "tmpfs", "options": ["mode=755"]},
            {
                "destination": "/dev/pts",
                "type": "devpts",
                "source": "devpts",
                "options": ["newinstance", "ptmxmode=666"],
            },
            {"destination": "/dev/shm", "type": "tmpfs", "source": "tmpfs"},
            {"destination": "/run", "type": "tmpfs", "source": "tmpfs"},
            {"destination": "/tmp", "type": "tmpfs", "source": "tmpfs"},
            {"destination": DATA, "type": "bind", "source": data, "options": ["rbind"]},
        ],
        "linux": {
            "namespaces": [
                *({"type": kind} for kind in ("pid", "mount", "ipc", "uts")),
                {"type": "network", "path": f"{bundle}/net"},
            ]
        },
    }


@dataclass(frozen=True)
class Container:
    name: str
    folder: str  # on the machine; the bundle goes under it
    image: Image
    layers: Sequence[str]  # folders on the machine, the lowest first
    channel: str
    runtime: Runtime

    @property
    def bundle(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def log(self) -> str:
        return f"{self.bundle}/container.log"

    def prepare(self, machine: Node, data: str, guest_kernel: bool) -> None:
        """Makes the bundle and the network namespace. The container's data goes under `data`."""
        machine.shell(STACK, self.bundle, f"{data}/{self.name}", *self.layers)
        specification = _specification(
            self.name, self.image, self.bundle, f"{data}/{self.name}", guest_kernel
        )
        machine.write(f"{self.bundle}/config.json", json.dumps(specification).encode())

    def start(self, machine: Node) -> Future[Any]:
        """Starts the container. The future's result is its exit status."""
        return launch(machine, self.name, [*self.runtime.run, self.name], self.log, self.channel)

    def remove(self, machine: Node) -> None:
        machine.attempt([*self.runtime.remove, self.name])
        machine.call("processes.stop", name=self.name, grace=10)
        machine.attempt(["umount", "--lazy", "root", "memory", "net"], cwd=self.bundle)


def connect(machine: Node, containers: Mapping[Role, Container], links: Links) -> None:
    ends: tuple[Role, ...] = ("client", "server")
    for role in ends:
        near, far = (
            ["name", end.interface, "address", end.mac, "netns", f"{containers[owner].bundle}/net"]
            for owner, end in ((role, links[role]["security"]), ("security", links["security"][role]))
        )
        machine.run("ip", "link", "add", *near, "type", "veth", "peer", *far)


def address_server(machine: Node, server: Container, topology: Topology) -> None:
    """Addresses the server's link early, since a sandbox's network stack copies it only as it starts."""
    end, gateway = topology.links["server"]["security"], topology.links["security"]["server"].address
    commands = (
        "link set lo up",
        f"link set {end.interface} addrgenmode none",
        f"link set {end.interface} up",
        f"address add {end.address}/{topology.prefix} dev {end.interface}",
        f"route add {topology.subnets['client']} via {gateway}",
    )
    machine.shell('echo "$2" | nsenter --net="$1" ip -batch -', f"{server.bundle}/net", "\n".join(commands))
