"""Three containers on the host. The server's may have a runtime, and a kernel, of its own."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tollgate.kits import images
from tollgate.model.definitions import ROLES, Evidence, Role
from tollgate.platforms import checks, oci, runtimes
from tollgate.testbed.testbed import BootRequest, Spare, Testbed, log_reader

# Makes the cgroups read-only in the boot's mount namespace, so that a runtime leaves none on the host.
FREEZE_CGROUPS = (
    'for tree in $(findmnt -lno TARGET -t cgroup,cgroup2); do mount -o remount,bind,ro "$tree"; done'
)
OPAQUE = "the sandbox's own kernel does not count what the sandbox uses on the host"


def boot(request: BootRequest) -> Testbed:
    platform, machine, folder = request.platform, request.namespaces.node, str(request.namespaces.folder)
    plain = runtimes.runc(folder)
    if platform.shim:
        # A shim insists on making a cgroup, so only the other two roles see the cgroups as read-only.
        frozen = ["unshare", "--mount", "sh", "-ec", f'{FREEZE_CGROUPS}; exec "$@"', "sh"]
        plain = replace(plain, run=[*frozen, *plain.run])
    else:
        machine.shell(FREEZE_CGROUPS)
    runtime = runtimes.of_server(platform, machine, folder, request.placement.taskset("server"))

    def container(role: Role, name: str, channel: str) -> oci.Container:
        image = images.read(request.kit.images[role])
        layers = [str(layer.folder()) for layer in image.layers]
        made = oci.Container(name, folder, image, layers, channel, runtime if role == "server" else plain)
        made.prepare(machine, f"{folder}/data", guest_kernel=False)
        return made

    controls = {role: request.namespaces.control_socket() for role in ROLES}
    containers = {role: container(role, role, controls[role].path) for role in ROLES}
    oci.connect(machine, containers, request.topology.links)
    if platform.own_kernel:
        oci.address_server(machine, containers["server"], request.topology)
    ended = {role: containers[role].start(machine) for role in ROLES}
    nodes = {
        role: controls[role].answer(role, log_reader(machine, containers[role].log), ended[role].done)
        for role in ROLES
    }
    for node in nodes.values():
        node.hello()

    numbers = itertools.count()

    @contextmanager
    def spare() -> Iterator[Spare]:
        control = request.namespaces.control_socket()
        made = container("server", f"spare{next(numbers)}", control.path)
        try:
            yield Spare(
                machine,
                lambda: control.answer("server", log_reader(machine, made.log), made.start(machine).done),
            )
        finally:
            made.remove(machine)

    shown = list(checks.of_container(request, nodes["server"], machine))
    if platform.runtime or platform.shim:
        state = Evidence(command=[*runtime.state, "server"], prints=r"(?i)\brunning\b")
        shown.append(checks.printed("its runtime reports the server as running", machine, state))
    return Testbed(
        nodes,
        request.topology.links,
        "processes",
        None,
        checks=[*shown, *checks.declared(request, nodes["server"])],
        spare=spare,
        opaque={"server": OPAQUE} if platform.own_kernel else {},
    )
