"""What this host can do, and why not. It builds, boots and installs nothing."""

import json
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tollgate import cache, programs, tree
from tollgate.host import cpus, facts, kvm, prerequisites, privilege
from tollgate.model.definitions import Definitions
from tollgate.planning import fit

ROOMY = 10e9
QUIET_LOAD = 0.5
QUIET_STEAL = 1.0  # percent


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "no"]
    subject: str
    detail: str


def _judged(good: bool, subject: str, detail: str, otherwise: str) -> Finding:
    return Finding("ok", subject, detail) if good else Finding("note", subject, otherwise)


def _privilege() -> Finding:
    if os.geteuid() == 0:
        return Finding("ok", "privilege", "root")
    if privilege.user_namespaces_work():
        return Finding("ok", "privilege", "a user namespace; a run that needs root says why, and uses sudo")
    if shutil.which("sudo"):
        return Finding("note", "privilege", f"{privilege.NO_NAMESPACES}, so runs use sudo")
    return Finding("no", "privilege", f"{privilege.NO_NAMESPACES} and has no sudo; run as root")


def _kvm() -> Finding:
    if not kvm.DEVICE.exists():
        cause = "there is no /dev/kvm"
    elif kvm.forbidden(root=False):
        cause = kvm.FORBIDDEN
    elif (known := kvm.known()) is None:
        return Finding("note", "KVM", "/dev/kvm opens; the first run with VMs tries whether a guest boots")
    elif known == "kvm":
        return Finding("ok", "KVM", "a guest has booted with it")
    else:
        cause = "/dev/kvm opens, but a guest did not boot with it"
    return Finding("note", "KVM", f"{cause}, so VMs are emulated")


def basics() -> Iterator[Finding]:
    if not (missing := prerequisites.missing()):
        yield Finding("ok", "packages", "all installed")
    elif shutil.which("apt-get"):
        yield Finding("note", "packages", f"the first run that needs them installs {', '.join(missing)}")
    else:
        yield Finding("no", "packages", f"install {', '.join(missing)}, or use the flake: nix run .")
    yield _privilege()
    yield _kvm()
    place = facts.nearest(cache.root())
    if not facts.on_disk(place):
        yield Finding(
            "note", "cache", f"{cache.root()} is in memory; set TOLLGATE_CACHE to a folder on a disk"
        )
    else:
        free = shutil.disk_usage(place).free
        detail = f"{cache.root()}, {free / 1e9:.0f} GB free"
        yield _judged(free > ROOMY, "cache", detail, f"{detail}; the kit and the workloads' data may not fit")


def configurations(known: Definitions) -> Iterator[Finding]:
    """For each platform, the defences that it can run, and why not the others."""
    for platform in known.platforms:
        if reason := fit.obstacle(known, platform, [], None):
            yield Finding("no", platform, reason)
            continue
        reasons = {name: fit.obstacle(known, platform, [name], None) for name in known.defences}
        fitting = ", ".join(name for name, reason in reasons.items() if not reason)
        if known.platforms[platform].traits.remote:
            yield Finding("note", platform, f"with --inventory, on other hosts: {fitting}")
        else:
            yield Finding("ok", platform, fitting)
        alike = defaultdict(list)
        for name, reason in reasons.items():
            if reason:
                alike[reason.removeprefix(f"{name} ")].append(name)
        for reason, names in alike.items():
            yield Finding("no", "", f"{', '.join(names)}: {reason}")


def metrics() -> Iterator[Finding]:
    survey = programs.run("env", f"PYTHONPATH={tree.AGENT}", sys.executable, "-BsSm", "tollgate_agent.survey")
    alike = defaultdict(list)
    for name, reason in json.loads(survey).items():
        alike["RAPL" if name.startswith("energy_") else "perf", reason].append(name)
    yield Finding("ok", "/proc", "CPU time, memory, page faults, packets, queues")
    for (source, reason), names in alike.items():
        if reason is None:
            yield Finding("ok", source, ", ".join(names))
        else:
            way_out = "; try `tollgate run --root`" if "root" in reason and os.geteuid() else ""
            yield Finding("no", source, f"{', '.join(names)}: {reason}{way_out}")


def noise() -> Iterator[Finding]:
    kinds = cpus.kinds()
    count = max(len(kind.cores) for kind in kinds)
    cores = f"{count} of one kind" if len(kinds) > 1 else str(count)
    needed = "VMs need 6" if count >= 3 else "containers need 3, and VMs 6"
    shared = f"{cores}; to have cores of their own, {needed}"
    yield _judged(count >= 6, "cores", f"{cores}; each role gets its own", shared)
    found = facts.noise()
    for name, steady in (("governor", "performance"), ("turbo", "off")):
        value = found[name]
        yield _judged(value in (steady, facts.UNKNOWN), name, value, f"{value}; --tune makes it {steady}")
    yield _judged(found["smt"] != "on", "smt", found["smt"], "on; a pinned role gets one thread of each core")
    load, steal = found["load"], found["steal"]
    yield _judged(float(load) < QUIET_LOAD, "load", load, f"{load}; other work will disturb the trials")
    calm = float(steal.removesuffix("%")) < QUIET_STEAL
    yield _judged(calm, "steal", f"{steal} since boot", f"{steal} since boot; other guests use these CPUs")
