"""What starts a container from its bundle: an OCI runtime, or a shim through containerd."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tollgate.model.definitions import Platform, Ready
from tollgate.testbed.node import Node
from tollgate.testbed.service import Service

# Rootless mode lets runc go without a cgroup, which would outlive a killed run.
RUNC = ("runc", "--rootless=true")

CONTAINERD = (
    b'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n'
)


@dataclass(frozen=True)
class Runtime:
    """Commands that are run in the bundle's folder. The container's name goes last."""

    run: Sequence[str]
    state: Sequence[str]  # prints "running", in upper or lower case
    remove: Sequence[str]


def oci(command: Sequence[str], folder: str, *run_options: str) -> Runtime:
    command = [*command, "--root", folder]
    # It starts in the container's network namespace, so that a wrapper can look at that or change it.
    run = ["nsenter", "--net=net", *command, "run", *run_options]
    return Runtime(run, [*command, "state"], [*command, "delete", "--force"])


def runc(folder: str) -> Runtime:
    return oci(RUNC, f"{folder}/runc", "--no-new-keyring")


def _shim(name: str, machine: Node, folder: str, pinned: Sequence[str]) -> Runtime:
    # Shims keep their sockets under /run, whatever containerd is told. This tmpfs ends with the boot.
    machine.run("mount", "-t", "tmpfs", "tmpfs", "/run")
    machine.write(f"{folder}/containerd.toml", CONTAINERD)
    daemon = ["containerd", "--config", f"{folder}/containerd.toml", "--root", f"{folder}/containerd"]
    Service(machine, "containerd", [*pinned, *daemon], Ready(log="containerd successfully booted"))
    return Runtime(
        ["ctr", "run", "--rm", "--runtime", name, "--config", "config.json"],
        ["sh", "-c", 'ctr task list | grep "^$1 "', "sh"],
        ["ctr", "task", "kill", "--signal", "KILL"],
    )


def of_server(platform: Platform, machine: Node, folder: str, pinned: Sequence[str]) -> Runtime:
    """`pinned` goes before the runtime's command, since a sandbox sizes itself by its CPUs as it starts."""
    if platform.shim:
        return _shim(platform.shim, machine, folder, pinned)
    runtime = oci(platform.runtime, f"{folder}/runtime") if platform.runtime else runc(folder)
    return replace(runtime, run=[*pinned, *runtime.run])
