"""Three containers on the host's kernel."""

from tollgate import images
from tollgate.definitions import ROLES
from tollgate.platforms import oci
from tollgate.testbed import Order, Testbed, log_reader

# In the room's own mount namespace, so that the runtime can make no cgroup on the host.
FREEZE_CGROUPS = (
    'for tree in $(findmnt -lno TARGET -t cgroup,cgroup2); do mount -o remount,bind,ro "$tree"; done'
)


def boot(order: Order) -> Testbed:
    machine, folder = order.room.node, str(order.room.folder)
    machine.shell(FREEZE_CGROUPS)
    lines = {role: order.room.line() for role in ROLES}
    containers = {}
    for role in ROLES:
        image = images.read(order.kit.images[role])
        containers[role] = oci.Container(
            image, [str(layer.folder()) for layer in image.layers], lines[role].path
        )
    ended = oci.start(machine, folder, f"{folder}/data", containers, order.topology.links, guest_kernel=False)
    nodes = {
        role: lines[role].answer(role, log_reader(machine, oci.log(folder, role)), ended[role].done)
        for role in ROLES
    }
    for node in nodes.values():
        node.hello()
    return Testbed(nodes, order.topology.links, "processes", None)
