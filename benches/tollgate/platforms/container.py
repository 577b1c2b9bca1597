"""Three containers on the host. The server's may have a runtime, and a kernel, of its own."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tollgate.entries.definitions import ROLES, Evidence, Role
from tollgate.kits import images
from tollgate.platforms import oci, runtimes, signs
from tollgate.rig.testbed import Order, Spare, Testbed, log_reader

# In the room's own mount namespace, so that the runtime can make no cgroup on the host.
FREEZE_CGROUPS = (
    'for tree in $(findmnt -lno TARGET -t cgroup,cgroup2); do mount -o remount,bind,ro "$tree"; done'
)
OPAQUE = "the sandbox's own kernel does not count what the sandbox uses on the host"


def boot(order: Order) -> Testbed:
    platform, machine, folder = order.platform, order.room.node, str(order.room.folder)
    plain = runtimes.runc(folder)
    if platform.shim:
        # A shim cannot be told to go without a cgroup, so they are frozen for the other roles alone.
        frozen = ["unshare", "--mount", "sh", "-ec", f'{FREEZE_CGROUPS}; exec "$@"', "sh"]
        plain = replace(plain, run=[*frozen, *plain.run])
    else:
        machine.shell(FREEZE_CGROUPS)
    runtime = runtimes.of_server(platform, machine, folder, order.container_cpus.get("server", ()))

    def container(role: Role, name: str, channel: str) -> oci.Container:
        image = images.read(order.kit.images[role])
        layers = [str(layer.folder()) for layer in image.layers]
        made = oci.Container(name, folder, image, layers, channel, runtime if role == "server" else plain)
        made.prepare(machine, f"{folder}/data", guest_kernel=False)
        return made

    lines = {role: order.room.line() for role in ROLES}
    containers = {role: container(role, role, lines[role].path) for role in ROLES}
    oci.connect(machine, containers, order.topology.links)
    if platform.own_kernel:
        oci.address_server(machine, containers["server"], order.topology)
    ended = {role: containers[role].start(machine) for role in ROLES}
    nodes = {
        role: lines[role].answer(role, log_reader(machine, containers[role].log), ended[role].done)
        for role in ROLES
    }
    for node in nodes.values():
        node.hello()

    numbers = itertools.count()

    @contextmanager
    def spare() -> Iterator[Spare]:
        line = order.room.line()
        made = container("server", f"spare{next(numbers)}", line.path)
        try:
            yield Spare(
                machine,
                lambda: line.answer("server", log_reader(machine, made.log), made.start(machine).done),
            )
        finally:
            made.remove(machine)

    shown = list(signs.of_container(order, nodes["server"], machine))
    if platform.runtime or platform.shim:
        state = Evidence(command=[*runtime.state, "server"], prints=r"(?i)\brunning\b")
        shown.append(signs.printed("its runtime reports the server as running", machine, state))
    return Testbed(
        nodes,
        order.topology.links,
        "processes",
        None,
        signs=[*shown, *signs.declared(order, nodes["server"])],
        spare=spare,
        opaque={"server": OPAQUE} if platform.own_kernel else {},
    )
