"""Where the roles run, on hosts of real machines' shapes."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from metrics import machines

from tollgate.host import cpus
from tollgate.measuring.metrics import SHARED_CORES, Meter
from tollgate.model.cell import Allotment
from tollgate.model.definitions import ROLES
from tollgate.model.drivers import DRIVERS
from tollgate.testbed import placement


def cell(driver, **counts):
    return SimpleNamespace(
        platform_entry=SimpleNamespace(traits=DRIVERS[driver]),
        allotments={role: Allotment(counts.get(role, 1), 1024) for role in ROLES},
        chosen=tuple((f"{role}.cpus", count) for role, count in counts.items()),
    )


CONTAINERS, VMS, NESTED = cell("container"), cell("vm"), cell("container-in-vm")


@pytest.fixture
def place(tmp_path):
    """The placements of a run's boots."""

    def place(cores, *cells, offline=(), allowed=None, accelerator="kvm"):
        root, online = machines.write(tmp_path, cores, offline)
        kinds = cpus.kinds(allowed or online, root)
        return [placement.place(each, cells, accelerator, kinds) for each in cells]

    return place


def shares(placed):
    return list(placed.cpus.values())


def spans(placed):
    return placed.record.sockets, placed.record.numa_nodes, placed.record.l3_caches


def test_interleaved_sockets_are_not_crossed(place):
    containers, vms, nested = place(machines.xeon(), CONTAINERS, VMS, NESTED)
    assert shares(containers) == [[0], [2], [4]]
    assert shares(vms) == [[0, 2], [4, 6], [8, 10]]
    assert (nested.all_cpus, nested.guest_size) == ([0, 2, 4, 6], 3)
    assert list(nested.in_guest.values()) == [[0], [1], [2]]
    assert nested.taskset("security") == ["taskset", "--cpu-list", "0,2,4,6"]
    for placed in (containers, vms, nested):
        assert (spans(placed), placed.record.exclusive, placed.record.core_kind) == ((1, 1, 1), True, None)


def test_a_socket_is_filled_before_the_next_and_the_baseline_crosses_too(place):
    (placed,) = place(machines.xeon(), cell("container", security=10))
    assert shares(placed) == [[0], [2, 4, 6, 8, 10, 12, 14, 16, 18, 1], [3]]
    assert spans(placed) == (2, 2, 2)


def test_a_numa_node_is_filled_before_the_rest_of_its_socket(place):
    containers, vms = place(machines.xeon_with_sub_numa_clusters(), CONTAINERS, VMS)
    assert (containers.all_cpus, spans(containers)) == ([0, 4, 8], (1, 1, 1))
    assert (shares(vms), spans(vms)) == ([[0, 4], [8, 12], [2, 6]], (1, 2, 1))


def test_an_l3_with_offline_cores_is_passed_over(place):
    containers, vms = place(machines.epyc(), CONTAINERS, VMS, offline=[1, 65, 2, 66])
    assert (containers.all_cpus, spans(containers)) == ([16, 17, 18], (1, 1, 1))
    assert (vms.all_cpus, spans(vms)) == ([16, 17, 18, 19, 20, 21], (1, 1, 2))


def test_a_job_s_cpus_are_used_where_they_lie_closest(place):
    (placed,) = place(machines.epyc(), CONTAINERS, allowed=[2, 3, 4, 5, 8, 9, 80, 81, 82])
    assert (placed.all_cpus, spans(placed)) == ([80, 81, 82], (1, 1, 1))


def test_preferred_cores_do_not_scatter_the_roles(place):
    (placed,) = place(machines.ryzen(), VMS)
    assert (placed.all_cpus, placed.record.core_kind) == ([0, 1, 2, 3, 4, 5], None)


def test_dies_with_unlike_caches_are_not_mixed(place):
    (placed,) = place(machines.ryzen_with_stacked_cache(), cell("vm", security=4))
    assert (placed.all_cpus, placed.apart) == ([*range(8), *range(16, 24)], False)


def test_a_laptop_s_performance_cores_are_used_where_they_suffice(place):
    containers, vms = place(machines.laptop(6, 8), CONTAINERS, VMS)
    assert (containers.all_cpus, vms.all_cpus) == ([0, 2, 4], [0, 2, 4, 6, 8, 10])
    assert vms.record.core_kind == "cpu_core, 4.8 GHz, L3 of 32768K"


def test_otherwise_the_whole_run_uses_its_efficiency_cores(place):
    containers, vms = place(machines.laptop(4, 8), CONTAINERS, VMS)
    assert (containers.all_cpus, vms.all_cpus) == ([8, 9, 10], [8, 9, 10, 11, 12, 13])
    assert containers.record.core_kind.startswith("cpu_atom, 3.8 GHz")


def test_roles_that_share_their_cores_share_those_of_one_kind(place):
    limited, vms = place(machines.laptop(4, 4), cell("container", security=5), VMS)
    assert shares(limited) == [list(range(8)), [0, 2, 4, 6, 1], list(range(8))]
    assert (shares(vms), vms.record.exclusive) == ([list(range(8))] * 3, False)


def test_remote_hosts_are_left_alone(place):
    assert place(machines.xeon(), cell("ssh")) == [placement.Placement()]


class FakeAgent:
    """Counts one cycle a second on CPU 0, ten on CPU 1, and so on."""

    groups = None

    def submit(self, call, **arguments):
        self.groups = arguments.get("groups", self.groups)
        modes = ("user", "system", "softirq", "steal", "iowait", "idle", "own", "own_user")
        zeros = {"memory_resident": 0} | {f"cpu_{mode}": 0 for mode in modes}
        hardware = {
            group: [{"time": time, "cycles": time * sum(10**cpu for cpu in cpus)} for time in (0, 1)]
            for group, cpus in (self.groups or {}).items()
        }
        samples = [zeros | {"time": time} for time in (0, 1)]
        future = Future()
        future.set_result({"samples": samples, "cpus": 1, "missing": {}, "hardware": hardware})
        return future

    def result(self, future):
        return future.result()


@pytest.mark.parametrize(
    ("boot", "security", "whole"),
    [(CONTAINERS, 10, 111), (VMS, 1100, 111111), (NESTED, SHARED_CORES, 1111)],
    ids=["containers", "vms", "nested"],
)
def test_only_the_host_counts_hardware_events_and_the_roles_get_their_cores(place, boot, security, whole):
    (placed,) = place(machines.ryzen(), boot)
    nodes = {role: FakeAgent() for role in ROLES}
    testbed = SimpleNamespace(
        nodes=nodes,
        accelerator="kvm",
        scope="machine" if boot is VMS else "processes",
        placement=placed,
        opaque={},
        hosts={},
        interfaces=lambda _: [],
    )
    with Meter(testbed, FakeAgent(), boot.allotments).window(1) as window:
        pass
    cycles = {m.role: m.missing_reason or m.value for m in window.metrics([]) if m.metric == "cycles"}
    assert (cycles["security"], cycles["testbed"]) == (security, whole)
    assert [node.groups for node in nodes.values()] == [{}] * 3


def test_a_remote_host_with_two_roles_counts_hardware_events_once():
    nodes = {role: FakeAgent() for role in ROLES}
    kernels = {"client": "first", "security": "second", "server": "first"}
    testbed = SimpleNamespace(
        nodes=nodes,
        accelerator=None,
        scope="machine",
        placement=placement.Placement(),
        opaque={},
        hosts={role: SimpleNamespace(kernel=kernel) for role, kernel in kernels.items()},
        interfaces=lambda _: [],
    )
    with Meter(testbed, FakeAgent(), CONTAINERS.allotments).window(1) as window:
        pass
    assert [list(node.groups) for node in nodes.values()] == [["client", "server"], ["security"], []]
    assert all(m.value is not None for m in window.metrics([]) if m.metric == "cycles")
