"""What each driver can do. The code that boots it is in `platforms`."""

from dataclasses import dataclass
from typing import Literal

Accelerator = Literal["kvm", "tcg"]


@dataclass(frozen=True)
class Driver:
    containers: bool = False  # the roles are containers on one kernel
    qemu: bool = False  # it starts QEMU guests
    remote: bool = False  # the roles run on the hosts of an inventory
    spare_server: bool = False  # it can start one more server role, to measure start-up

    @property
    def host_kernel(self) -> bool:
        """Whether the roles share the kernel and the memory of this host."""
        return self.containers and not self.qemu

    @property
    def guest_per_role(self) -> bool:
        return self.qemu and not self.containers


DRIVERS = {
    "container": Driver(containers=True, spare_server=True),
    "container-in-vm": Driver(containers=True, qemu=True),
    "ssh": Driver(remote=True),
    "vm": Driver(qemu=True, spare_server=True),
}
