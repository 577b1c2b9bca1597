"""One QEMU guest: the arguments that are chosen at run time, and the control channels to its agents."""

import time
from pathlib import Path

from tollgate import programs
from tollgate.model.cell import Allotment
from tollgate.model.conventions import DATA
from tollgate.model.definitions import Role
from tollgate.model.drivers import Accelerator
from tollgate.testbed.namespaces import ControlSocket, launch
from tollgate.testbed.node import Node
from tollgate.testbed.testbed import BootRequest, log_reader

MAY_USE_VHOST = ("sh", "-c", "test -r /dev/vhost-net && test -w /dev/vhost-net")
DATA_DISK = 32 << 30  # sparse


def boot_limit(accelerator: Accelerator | None) -> float:
    """Seconds until a role has to answer. Emulated guests boot many times slower, and three at once."""
    return 900 if accelerator == "tcg" else 120


class Guest:
    """One QEMU process. Its arguments use relative file names, since a runner splits them at spaces."""

    def __init__(self, request: BootRequest, role: Role, allotment: Allotment, name: str = "") -> None:
        self._request = request
        self._role = role
        self._name = name or role
        self._cpus = allotment.cpus
        self._folder = request.namespaces.folder / self._name
        self._folder.mkdir()
        self._log = str(self._folder / "console.log")
        self._channels: dict[str, ControlSocket] = {}
        self._arguments = [
            f"-machine accel={request.accelerator} -cpu {'host' if request.accelerator == 'kvm' else 'max'}",
            f"-m {allotment.memory} -smp {allotment.cpus} -device virtio-serial-pci,id=channels",
        ]
        self.add_channel("agent")

    def add_channel(self, name: str) -> None:
        channel = self._channels[name] = self._request.namespaces.control_socket()
        self._arguments += [
            f"-chardev socket,id=channel-{name},path={channel.path}",
            f"-device virtserialport,bus=channels.0,chardev=channel-{name},name={name}",
        ]

    def add_nic(self, bridge: str, mac: str) -> None:
        tap = f"{self._role[:3]}-{bridge}"
        several = self._cpus > 1
        self._request.namespaces.node.shell(
            'ip tuntap add "$1" mode tap vnet_hdr $3; ip link set "$1" master "$2" mtu 65000 up',
            *(tap, bridge, "multi_queue" if several else ""),
        )
        # Tested by the agent that starts QEMU, which under sudo has more rights than the harness.
        vhost = (
            self._request.accelerator == "kvm"
            and not self._request.namespaces.node.attempt(MAY_USE_VHOST).fault
        )
        self._arguments += [
            f"-netdev tap,id={tap},ifname={tap},script=no,downscript=no,vhost={'on' if vhost else 'off'}"
            + (f",queues={self._cpus}" if several else ""),
            f"-device virtio-net-pci,netdev={tap},mac={mac},romfile="
            + (f",mq=on,vectors={2 * self._cpus + 2}" if several else ""),
        ]

    def _add_drive(self, serial: str, options: str) -> None:
        self._arguments += [
            f"-drive if=none,id={serial},format=raw,file={serial}.disk,{options}",
            f"-device virtio-blk-pci,drive={serial},serial={serial}",
        ]

    def add_read_only_disk(self, serial: str, file: Path) -> None:
        (self._folder / f"{serial}.disk").symlink_to(file)
        self._add_drive(serial, "readonly=on")

    def add_data_disk(self) -> None:
        disk = self._folder / "data.disk"
        with disk.open("wb") as file:
            file.truncate(DATA_DISK)
        # modules/defences/dm-crypt/disk.sh makes and mounts the same file system.
        programs.run("mke2fs", "-q", "-t", "ext4", "-T", "big", "-E", "lazy_journal_init=1,nodiscard", disk)
        self._add_drive("data", "cache=writeback")

    def replace_command_line(self, text: str) -> None:
        """The kernel's command line has spaces, so it goes into a file."""
        (self._folder / "machine.conf").write_text(f'[machine]\nappend = "{text}"\n')
        self._arguments.append("-readconfig machine.conf")

    def prints_within(self, text: str, seconds: float) -> bool:
        """Waits until the console has shown the text. False if QEMU exits or the time runs out first."""
        deadline = time.monotonic() + seconds
        while True:
            over = self._ended.done() or time.monotonic() > deadline
            if text in self._request.namespaces.node.read(self._log):
                return True
            if over:
                return False
            time.sleep(0.1)

    def start(self) -> None:
        runner = self._request.kit.machines[str(self._request.platform.machine)].runners[self._role]
        pinned = self._request.placement.taskset(self._role)
        command = [*pinned, "env", f"TOLLGATE_QEMU_ARGS={' '.join(self._arguments)}", *runner]
        self._ended = launch(self._request.namespaces.node, self._name, command, self._log)

    def stop(self) -> None:
        self._request.namespaces.node.call("processes.stop", name=self._name, grace=2)

    def answer(self, channel: str = "agent", log: Node | None = None, path: str = "") -> Node:
        """The agent on a control channel. Its log is the console, unless a file of another node is named."""
        reader = log_reader(log, path) if log else log_reader(self._request.namespaces.node, self._log)
        return self._channels[channel].answer(
            self._role if channel == "agent" else channel, reader, self._ended.done
        )


def mount_data_disk(guest: Node) -> None:
    # Left to itself, ext4 would clear its inode tables in the middle of a trial.
    mount = 'mkdir -p "$2"; mount -t ext4 -o noinit_itable "$1" "$2"'
    guest.shell(mount, guest.call("files.disks")["data"], DATA)
