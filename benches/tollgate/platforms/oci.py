"""Starts the three roles as OCI containers, through the agent of the machine that they run on."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from tollgate.definitions import ROLES, Links, Role
from tollgate.enclosure import launch
from tollgate.images import Image
from tollgate.node import Node
from tollgate.testbed import DATA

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

# Links keep the mount options short, and free of the commas and colons that a user's path may hold.
STACK = """
mkdir -p "$1/memory" "$1/root" "$2"; cd "$1"; shift 2
mount -t tmpfs tmpfs memory; mkdir memory/upper memory/work
n=0; for layer; do ln -s "$layer" $n; lower=$n${lower:+:$lower}; n=$((n + 1)); done
mount -t overlay overlay -o "lowerdir=$lower,upperdir=memory/upper,workdir=memory/work" root
: > net; unshare --net=net true
"""


@dataclass(frozen=True)
class Container:
    image: Image
    layers: Sequence[str]  # folders on the machine, the lowest first
    channel: str


def _specification(role: Role, image: Image, bundle: str, data: str, guest_kernel: bool) -> dict[str, object]:
    capabilities = [f"CAP_{name}" for name in (*CAPABILITIES, *(["SYS_MODULE"] if guest_kernel else []))]
    return {
        "ociVersion": "1.0.2",
        "hostname": role,
        "root": {"path": "root"},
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


def log(folder: str, role: Role) -> str:
    return f"{folder}/{role}/container.log"


def start(
    machine: Node,
    folder: str,
    data: str,
    containers: Mapping[Role, Container],
    links: Links,
    guest_kernel: bool,
) -> dict[Role, Future[Any]]:
    """Bundles go under `folder`, and the roles' data under `data`. Returns each container's exit status."""
    for role, container in containers.items():
        bundle = f"{folder}/{role}"
        machine.shell(STACK, bundle, f"{data}/{role}", *container.layers)
        specification = _specification(role, container.image, bundle, f"{data}/{role}", guest_kernel)
        machine.write(f"{bundle}/config.json", json.dumps(specification).encode())

    for role in ("client", "server"):
        near, far = (
            ["name", end.interface, "address", end.mac, "netns", f"{folder}/{owner}/net"]
            for owner, end in ((role, links[role]["security"]), ("security", links["security"][role]))
        )
        machine.run("ip", "link", "add", *near, "type", "veth", "peer", *far)

    # Rootless mode lets the runtime go without a cgroup, which would outlive a killed run.
    runtime = ["runc", "--root", f"{folder}/runc", "--rootless=true", "run", "--no-new-keyring"]
    return {
        role: launch(machine, role, [*runtime, role], log(folder, role), containers[role].channel)
        for role in ROLES
    }
