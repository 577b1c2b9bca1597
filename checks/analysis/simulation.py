"""Seeded results folders whose true costs are known."""

import json
import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tollgate_analysis.records import (
    FORMAT,
    Host,
    KitInfo,
    Link,
    Metric,
    Proof,
    RuleCounts,
    Run,
    Series,
    Trial,
)

WORKLOADS = {
    "iperf3-tcp": ("throughput", "bit/s", 16e9),
    "netperf-stream": ("throughput", "bit/s", 14e9),
    "nuttcp": ("throughput", "bit/s", 12e9),
    "redis": ("rate", "1/s", 100e3),
    "mysql": ("rate", "1/s", 400),
    "fio": ("rate", "1/s", 20e3),
    "nginx": ("rate", "1/s", 30e3),
    "unpack": ("time", "s", 2.0),
    "latency-under-load": ("latency_p50", "s", 1e-4),
    "efficacy": ("stopped_share", "1", 1.0),
}
SIX_TOOLS = list(WORKLOADS)[:6]
NAMES = dict(
    zip(
        [
            f"{platform}/{defence}"
            for platform in ("container", "vm")
            for defence in ("none", "suricata", "sniffer", "kmod")
        ],
        [f"b{n}" for n in range(1, 9)],
        strict=True,
    )
)
NAMES["container-in-vm/kmod"] = NAMES.pop("container/kmod")
RULES = RuleCounts(loaded=1000, skipped=0, applicable=500, digest="aaaa", blocking=990, alerting=10)


@dataclass
class Setup:
    """A cell for each workload. `level` scales the workload's plain value."""

    name: str
    level: float = 1.0
    params: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)  # overrides for its trials


def eight(accelerator="tcg"):
    guest = {"accelerator": accelerator}
    return [
        Setup("container/none"),
        Setup("container/suricata", 0.1),
        Setup("container/sniffer", 0.6),
        Setup("container-in-vm/none", 0.12, fields=guest),
        Setup("container-in-vm/kmod", 0.06, fields=guest),
        *(
            Setup(f"vm/{name}", level, fields=guest)
            for name, level in (("none", 0.03), ("suricata", 0.004), ("sniffer", 0.015), ("kmod", 0.02))
        ),
    ]


def trial(setup, workload, block, value, detail=()):
    platform, defence = setup.name.split("/")
    headline, unit, _ = WORKLOADS.get(workload, WORKLOADS["redis"])
    kind = {"none": "baseline", "control": "control"}.get(defence, "defence")
    shared = {name: value for name, value in setup.params.items() if name.startswith(f"{workload}.")}
    own = {
        name: value for name, value in setup.params.items() if name.split(".")[0] not in WORKLOADS
    } | shared
    baseline = "container" if platform == "gvisor" and kind == "baseline" else platform
    content = {
        "cell": cell(setup.name, workload, own),
        "config": NAMES.get(setup.name, setup.name),
        "platform": platform,
        "defence": defence,
        "workload": workload,
        "params": own,
        "kind": kind,
        "baseline": cell(f"{baseline}/none", workload, shared) if f"{baseline}/none" != setup.name else None,
        "trial": block,
        "boot": f"{platform}-1",
        "accelerator": None,
        "link": Link(),
        "started": (datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=block)).isoformat(),
        "seconds": 5,
        "valid": True,
        "reason": None,
        "proof": Proof(kind="blocks-marker", status="proven"),
        "rules": RULES if defence in ("suricata", "sniffer", "kmod") else None,
        "headline": headline,
        "higher_is_better": unit != "s",
        "saturated": "security" if kind == "defence" else "client",
        "metrics": [Metric(role="client", metric=headline, value=value, unit=unit), *detail],
        "raw": f"raw/{defence}/{block}",
    }
    return Trial(**content | setup.fields)


def cell(name, workload, params=None):
    return f"{name}/{workload}/{params or ''}"


def trials(setups, workloads=("iperf3-tcp",), blocks=5, noise=0.02, seed=1, detail=False, hardware=False):
    """Log-normal noise on each trial, and a drift that a whole block shares."""
    generator = random.Random(seed)
    found = []
    for block in range(1, blocks + 1):
        drift = generator.lognormvariate(0, noise)
        for setup in generator.sample(setups, len(setups)):
            for workload in workloads:
                value = WORKLOADS[workload][2] * setup.level
                if workload != "efficacy":
                    value *= drift * generator.lognormvariate(0, noise)
                one = trial(
                    setup,
                    workload,
                    block,
                    value,
                    _metrics(generator, workload, value, hardware) if detail else (),
                )
                found.append(one.model_copy(update={"series": _series(generator, value)}) if detail else one)
    return found


def _metrics(generator, workload, value, hardware):
    def metric(role, name, size, unit, known=True):
        amount = size * generator.lognormvariate(0, 0.03) if known else None
        return Metric(
            role=role,
            metric=name,
            value=amount,
            unit=unit,
            missing_reason=None if known else "the host has no such counter",
        )

    if WORKLOADS[workload][0] == "rate":
        ranks = {"mean": 50, "p50": 45, "p90": 70, "p99": 120, "p999": 300}
        found = [metric("client", f"latency_{rank}", factor / value, "s") for rank, factor in ranks.items()]
        found.append(metric("testbed", "cpu_per_request", 1.5 / value, "s"))
    else:
        found = [metric("testbed", "cpu_per_gb", 12e9 / value, "s/GB")]
    modes = {"user": 1.5, "system": 1, "softirq": 0.4, "steal": 0.1, "iowait": 0.05, "total": 3}
    counters = {
        "context_switches": 9e4,
        "migrations": 300,
        "page_faults": 2e3,
        "tlb_shootdowns": 40,
        "queue_rx": 2,
        "queue_tx": 5,
    }
    for role in ("client", "security", "server"):
        found += [metric(role, f"cpu_{mode}", size, "s") for mode, size in modes.items()]
        found.append(metric(role, "cpu_utilisation", 0.6, "1"))
        found += [metric(role, name, size, "1") for name, size in counters.items()]
        perf = {"ipc": 1.2, "cache_references": 1e8, "cache_misses": 9e6, "dtlb_misses": 4e6}
        found += [metric(role, name, size, "1", hardware) for name, size in perf.items()]
    for domain, watts in {"package": 40, "core": 28, "dram": 4}.items():
        found.append(metric("testbed", f"energy_{domain}", 5 * watts, "J", hardware))
        found.append(metric("testbed", f"power_{domain}", watts, "W", hardware))
    return found


def _series(generator, value):
    times = [step / 2 for step in range(1, 11)]
    values = [value / 16 * generator.lognormvariate(0, 0.05) for _ in times]
    return [Series(role="security", metric="rx_bytes", unit="B", times=times, values=values)]


def run(found=(), **fields):
    parameters = {}
    for one in found:
        for name, value in one.params.items():
            parameters[name] = sorted({*parameters.get(name, []), value})
    content = {
        "format": FORMAT,
        "tollgate": "0.1.0",
        "id": "run-1",
        "command": ["tollgate", "run", "all"],
        "started": "2030-01-01T00:00:00+00:00",
        "seed": 1,
        "profile": "standard",
        "trials": max((one.trial for one in found), default=1),
        "duration": 5,
        "warmup": 1,
        "parameters": parameters,
        "request": {},
        "inputs": {"rules.rules": "1" * 64},
        "kit": KitInfo(source="debian", hash="k1", revision=None, versions={"suricata": "8.0.1"}),
        "host": host("h1"),
        "accelerator": next((one.accelerator for one in found if one.accelerator), None),
        "links": {one.config: [one.link] for one in found},
        "planned": sorted({one.cell for one in found}),
    }
    return Run(**content | fields)


def host(name):
    return Host(id=name, cpu="Simulated CPU", cores=8, memory=2**34, kernel="6.12")


def write(path, found, **fields):
    path.mkdir(parents=True)
    stored = run(found, **fields).model_dump(mode="json")
    if stored["format"] == 1:
        stored["links"] = {config: links[-1] for config, links in stored["links"].items()}
    (path / "run.json").write_text(json.dumps(stored, indent=2))
    (path / "trials.jsonl").write_text("".join(one.model_dump_json() + "\n" for one in found))
    return path
