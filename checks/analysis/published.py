"""The papers' own figures, as the trials that a run of their suites would store.

They are written here as each paper prints them, apart from the claims' files, so that each checks the other.
"""

from analysis.simulation import NAMES, SIX_TOOLS, Setup, trial

from tollgate_analysis.records import Metric

TIME, RATE = "time", "rate"
_LOADS = ["kernbench", "hackbench", "apache", "memcached", "mysql"]
_NETPERF = ["netperf-stream", "netperf-maerts", "netperf-rr"]

# For each suite: its configurations, and rows of workload, parameters, kind of figure, and a figure for each.
FIGURES = {
    "runtime-security": (
        ["container/none", "vm/none", "gvisor/none", "vm/tetragon", "kata/none"],
        [
            (workload, params, kind, [baseline, baseline, *others])
            for workload, params, kind, (baseline, *others) in [
                ("unpack", {}, TIME, [14.43, 36.49, 15.06, 84.04]),
                ("zstd", {}, RATE, [176.60, 162.23, 178.28, 223.60]),
                ("redis", {"redis.command": "get"}, RATE, [1_352_507, 178_084, 1_342_735, 1_215_769]),
                ("redis", {"redis.command": "set"}, RATE, [912_846, 139_967, 926_855, 888_267]),
                ("redis", {"redis.command": "lpop"}, RATE, [1_324_555, 210_712, 1_341_278, 1_241_863]),
                ("redis", {"redis.command": "sadd"}, RATE, [1_129_425, 138_242, 1_128_805, 1_009_038]),
                ("redis", {"redis.command": "lpush"}, RATE, [722_285, 129_967, 719_400, 765_892]),
                ("nginx", {"nginx.connections": 20}, RATE, [6_245, 500, 6_250, 2_122]),
                ("nginx", {"nginx.connections": 100}, RATE, [6_270, 516, 6_208, 2_084]),
            ]
        ],
    ),
    # Where this paper gives only differences or words, runc's figure is 1,000 ns or 1.
    "secure-containers": (
        ["container/none", "kata/none", "pvm/none", "cki/none"],
        [
            ("syscall", {}, TIME, [90, 90, 336, 90]),
            ("page-fault", {}, TIME, [1000, 1000 + 2093, 4000, 1000 + 77]),
            ("context-switch", {}, TIME, [1, 1]),
            ("fork-exec", {}, TIME, [1, 1]),
            ("gups", {}, TIME, [54.9, 67.8, 54.9, 55.1]),
            ("sqlite", {"sqlite.operation": "write"}, RATE, [1, 1, 0.76, 1]),
            ("memcached", {}, RATE, [None, 1, None, 6.8]),
            ("redis", {}, RATE, [None, 1, None, 2.0]),
        ],
    ),
    # Its text gives the hypercall's cycles, and otherwise only that HypSec adds less than 10%.
    "hypervisor": (
        ["container/none", "vm/none", "vm/dm-crypt", "hypsec/none"],
        [("hypercall", {}, TIME, [None, 2896, None, 3202])]
        + [(workload, {}, TIME, [1, 1, 1, 1.09]) for workload in _LOADS + _NETPERF],
    ),
}


def trials(catalogue, suite):
    """Each figure as the headline that the catalogue's workload really has, with the suite's parameters."""
    setups, rows = FIGURES[suite]
    found = []
    for workload, params, kind, figures in rows:
        experiments = [each for each in catalogue.suites[suite].experiments if workload in each.workloads]
        fixed = {
            name: values[0]
            for name, values in (experiments[0].set if experiments else {}).items()
            if name.startswith(f"{workload}.") and len(values) == 1
        }
        entry = catalogue.workloads.get(workload)  # Tollgate has no workload for a hypercall
        headline, higher = (entry.headline, entry.better == "higher") if entry else ("time", False)
        for name, figure in zip(setups, figures, strict=False):
            if figure:
                value = figure if higher == (kind == RATE) else 1 / figure
                fields = {
                    "headline": headline,
                    "higher_is_better": higher,
                    "metrics": [Metric(role="client", metric=headline, value=value, unit="1")],
                    "params": fixed | params,
                    "cell": f"{name} {workload} {params}",
                }
                found += [trial(Setup(name, fields=fields), workload, block, value) for block in (1, 2, 3)]
    return found


HARDWARE = ("ipc", "dtlb_misses", "cache_misses", "cache_references", "energy_package")
COUNTERS = [
    (role, name)
    for role in ("security", "testbed")
    for name in (
        *("cpu_user", "cpu_system", "cpu_total", "cpu_utilisation", "tlb_shootdowns", "context_switches"),
        *("migrations", "page_faults", "ipc", "dtlb_misses", "cache_misses", "cache_references"),
    )
] + [("security", "queue_tx"), ("testbed", "energy_package")]


def recorded(platform, role, name):
    """Whether a run has this metric on a host with KVM, hardware counters, RAPL and cores to spare."""
    if role == "testbed":
        return True
    if name == "tlb_shootdowns":
        return platform == "vm"
    return not (name in HARDWARE and platform == "container-in-vm")


def _hypershield_counters(config, workload):
    """For one second on one CPU. Where section 6 gives an order and no figure, the figures only keep it."""
    vm, user_space_vm = config >= "b5", config in ("b6", "b7")
    user = 0.1709 if (config, workload) == ("b2", "redis") else 0.03
    system = {("b8", "iperf3-tcp"): 0.3533, ("b2", "redis"): 1 - 0.5216 - 0.1709}.get(
        (config, workload), 0.04
    )
    return {
        "cpu_user": user,
        "cpu_system": system,
        "cpu_total": user + system,
        "cpu_utilisation": user + system,
        "tlb_shootdowns": 10 if vm else 12,
        "context_switches": {("b7", "redis"): 6678, ("b8", "redis"): 24_351}.get((config, workload), 355),
        "migrations": 2061 if user_space_vm else 0,
        "page_faults": 30_000 if user_space_vm else 0,
        "ipc": 1 if vm else 1.2,
        "dtlb_misses": 2e6 if config == "b5" else 1e6,
        "cache_references": 100,
        "cache_misses": 10 if config in ("b1", "b5") else 12,
        "queue_tx": (1 if user_space_vm else 3) if vm else 0,
        "energy_package": {"b1": 1, "b5": 5 if workload == "fio" else 1}.get(config, 1.5),
    }


def _hypershield_client(config, workload):
    """Section 6.1's means: 9.38 and 1.98 Gbit/s, 12.86 and 14.91 ms."""
    if workload in SIX_TOOLS[:3]:
        rate = 1.98e9 if config >= "b4" else (4 * 9.38e9 - 1.98e9) / 3
        return {"throughput": rate}
    if config >= "b5":
        latency = 5 if workload == "fio" else (3 * 14.91 - 5) / 2
    else:
        latency = 14 if config == "b1" else (4 * 12.86 - 14) / 3
    return {"rate": 1000 / latency, "latency_mean": latency / 1000}


def hypershield():
    found = []
    for name, config in NAMES.items():
        platform = name.partition("/")[0]
        for workload in SIX_TOOLS:
            counters = _hypershield_counters(config, workload)
            values = {("client", key): value for key, value in _hypershield_client(config, workload).items()}
            values |= {
                (role, key): counters[key] if recorded(platform, role, key) else None
                for role, key in COUNTERS
            }
            metrics = [
                Metric(role=role, metric=key, value=value, unit="1") for (role, key), value in values.items()
            ]
            fields = {"metrics": metrics, "seconds": 1, "accelerator": "kvm" if "vm" in platform else None}
            found += [trial(Setup(name, fields=fields), workload, block, 1) for block in (1, 2, 3)]
    return found
