"""Drivers: each starts three agents and their links. Everything that it makes ends with the order's room."""

from collections.abc import Callable

from tollgate.platforms import container, nested, ssh, vm
from tollgate.rig.testbed import Order, Testbed

DRIVERS: dict[str, Callable[[Order], Testbed]] = {
    "container": container.boot,
    "container-in-vm": nested.boot,
    "ssh": ssh.boot,
    "vm": vm.boot,
}
