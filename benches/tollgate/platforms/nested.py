"""Three containers inside one QEMU guest."""

from tollgate.kits import images
from tollgate.model.cell import Allotment
from tollgate.model.conventions import DATA, RUN
from tollgate.model.definitions import ROLES
from tollgate.platforms import checks, oci, qemu, runtimes
from tollgate.testbed.testbed import BootRequest, Testbed

BUNDLES = f"{RUN}/containers"
MOUNT = 'while [ $# -gt 0 ]; do mkdir -p "$2"; mount -t erofs -o ro "$1" "$2"; shift 2; done'


def boot(request: BootRequest) -> Testbed:
    assert request.placement.guest_size
    memory = sum(allotment.memory for allotment in request.allotments.values())
    guest = qemu.Guest(request, "security", Allotment(request.placement.guest_size, memory))
    guest.add_data_disk()
    by_role = {role: images.read(request.kit.images[role]) for role in ROLES}
    # Roles share most of their layers.
    layers = {layer.blob.name: layer for image in by_role.values() for layer in image.layers}
    serials = {digest: f"image{number}" for number, digest in enumerate(layers)}
    for digest, layer in layers.items():
        guest.add_read_only_disk(serials[digest], layer.disk())
    for role in ROLES:
        guest.add_channel(role)
    guest.start()

    machine = guest.answer()
    machine.hello(qemu.boot_limit(request.accelerator))
    qemu.mount_data_disk(machine)
    devices = machine.call("files.disks")
    machine.shell(
        MOUNT, *(word for serial in serials.values() for word in (devices[serial], f"{BUNDLES}/{serial}"))
    )
    containers = {}
    for role, image in by_role.items():
        folders = [f"{BUNDLES}/{serials[layer.blob.name]}" for layer in image.layers]
        containers[role] = oci.Container(role, BUNDLES, image, folders, role, runtimes.runc(BUNDLES))
        containers[role].prepare(machine, DATA, guest_kernel=True)
    oci.connect(machine, containers, request.topology.links)
    ended = {role: containers[role].start(machine) for role in ROLES}
    nodes = {role: guest.answer(role, machine, containers[role].log) for role in ROLES}
    for role, node in nodes.items():
        # A virtio port stays open after its container has ended, so close the channel ourselves.
        ended[role].add_done_callback(lambda _, node=node: node.close())  # type: ignore[misc]
        node.hello(qemu.boot_limit(request.accelerator))
    server = nodes["server"]
    shown = [
        *checks.of_guest(request, server),
        *checks.of_container(request, server, machine),
        *checks.declared(request, server),
    ]
    return Testbed(nodes, request.topology.links, "processes", request.accelerator, checks=shown)
