"""Writes the part of /sys that describes the CPUs, in the shapes of real machines."""

from dataclasses import dataclass


@dataclass
class Core:
    threads: list[int]
    socket: int = 0
    node: int = 0
    l3: int | None = 0  # cores with the same number share one
    l3_size: str = "32768K"
    megahertz: int = 3000
    pmu: str | None = None


def xeon():
    """Two sockets of 10 cores. Even CPUs are on the first and odd ones on the second."""
    return [Core([n, n + 20], socket=n % 2, node=n % 2, l3=n % 2, l3_size="14080K") for n in range(20)]


def xeon_with_sub_numa_clusters():
    """Each socket's L3 spans two nodes of 4 cores, and consecutive CPUs are on different nodes."""
    return [Core([n, n + 16], socket=n % 2, node=n % 4, l3=n % 2) for n in range(16)]


def epyc():
    """64 cores with 128 threads, 4 cores for each L3, and 4 NUMA nodes."""
    return [Core([n, n + 64], node=n // 16, l3=n // 4, l3_size="16384K") for n in range(64)]


def ryzen():
    """Two dies of 6 cores. Preferred cores report higher top speeds, on both dies."""
    speeds = [5480, 5650, 5320, 5170, 5010, 5400, 5650, 5560, 4900, 5080, 5240, 4990]
    return [Core([n, n + 12], l3=n // 6, megahertz=speed) for n, speed in enumerate(speeds)]


def ryzen_with_stacked_cache():
    return [Core([n, n + 16], l3=n // 8, l3_size="98304K" if n < 8 else "32768K") for n in range(16)]


def laptop(big, small):
    """Performance cores with two threads each, efficiency cores, and two low-power cores without an L3."""
    first = 2 * big
    return [
        *(Core([2 * n, 2 * n + 1], megahertz=4800 if n == 1 else 4500, pmu="cpu_core") for n in range(big)),
        *(Core([first + n], megahertz=3800, pmu="cpu_atom") for n in range(small)),
        *(Core([first + small + n], l3=None, megahertz=2500, pmu="cpu_atom") for n in range(2)),
    ]


def _listed(cpus):
    """As the kernel writes a set of CPUs."""
    runs = []
    for cpu in sorted(cpus):
        if runs and runs[-1][-1] == cpu - 1:
            runs[-1].append(cpu)
        else:
            runs.append([cpu])
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def write(devices, cores, offline=()):
    """Returns the folder of the CPUs, and those that are online."""
    root = devices / "system/cpu"

    def put(file, text):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")

    def online(some):
        return [cpu for core in some for cpu in core.threads if cpu not in offline]

    put(root / "online", _listed(online(cores)))
    for pmu in {core.pmu for core in cores} - {None}:
        put(devices / pmu / "cpus", _listed(online(core for core in cores if core.pmu == pmu)))
    for core in cores:
        for cpu in core.threads:
            folder = root / f"cpu{cpu}"
            (folder / f"node{core.node}").mkdir(parents=True)
            if cpu in offline:
                # It has no topology, and its cpufreq files cannot be read.
                (folder / "cpufreq/cpuinfo_max_freq").mkdir(parents=True)
                continue
            put(folder / "cpufreq/cpuinfo_max_freq", core.megahertz * 1000)
            put(folder / "topology/thread_siblings_list", _listed(online([core])))
            put(folder / "topology/physical_package_id", core.socket)
            put(folder / "cache/index2/level", 2)
            if core.l3 is not None:
                sharing = online(other for other in cores if other.l3 == core.l3)
                put(folder / "cache/index3/level", 3)
                put(folder / "cache/index3/size", core.l3_size)
                put(folder / "cache/index3/shared_cpu_list", _listed(sharing))
    return root, online(cores)
