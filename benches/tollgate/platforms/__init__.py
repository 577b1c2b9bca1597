"""Each driver starts three agents and their links. All that it makes ends with the boot's namespaces."""

from collections.abc import Callable

from tollgate.platforms import container, nested, ssh, vm
from tollgate.testbed.testbed import BootRequest, Testbed

BOOT: dict[str, Callable[[BootRequest], Testbed]] = {
    "container": container.boot,
    "container-in-vm": nested.boot,
    "ssh": ssh.boot,
    "vm": vm.boot,
}
