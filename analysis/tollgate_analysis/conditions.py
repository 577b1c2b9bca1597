"""What two runs have to share before their trials are repeats of each other."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tollgate_analysis.cells import link_text
from tollgate_analysis.folder import Folder
from tollgate_analysis.formats import count, plain, settings
from tollgate_analysis.records import Placement, Value


@dataclass(frozen=True)
class Difference:
    what: str
    first: str
    second: str


def differences(first: Folder, second: Folder) -> list[Difference]:
    """A condition that only one of the runs has, such as a parameter of its own defence, is no difference."""
    ours, theirs = conditions(first), conditions(second)
    found = [
        Difference(key, ours[key], theirs[key]) for key in ours if theirs.get(key, ours[key]) != ours[key]
    ]
    inputs = first.run.inputs, second.run.inputs
    for name in sorted(inputs[0].keys() | inputs[1].keys()):
        before, after = (hashes.get(name, "absent") for hashes in inputs)
        if before != after:
            found.append(Difference(f"input {name}", before, after))
    return found


def conditions(folder: Folder) -> dict[str, str]:
    run = folder.run
    found = {
        "host": run.host.id,
        "CPU": f"{run.host.cpu}, {run.host.cores} cores",
        "host kernel": run.host.kernel,
        "kit": f"{run.kit.source} {run.kit.hash}",
        "Tollgate": run.tollgate,
        "profile": run.profile,
        "duration": f"{run.duration:g} s",
        "warm-up": f"{run.warmup:g} s",
    }
    for role, host in run.remote_hosts.items():
        found[f"host of the {role} role"] = f"{host.id}: {host.cpu}, {host.cores} cores, Linux {host.kernel}"
    if run.definitions:
        found["definitions"] = run.definitions
    found["privilege"] = run.privilege
    used = {trial.accelerator for trial in folder.trials} | {run.accelerator}
    if names := ["tcg (emulated)" if name == "tcg" else name for name in used if name]:
        found["accelerator"] = _joined(names)
    found |= {f"version of {name}": version for name, version in sorted(run.kit.versions.items())}
    found |= {
        f"parameter {name}": ", ".join(map(plain, values)) for name, values in sorted(run.parameters.items())
    }
    found |= {
        f"link of {config}": _joined(map(link_text, links)) for config, links in sorted(run.links.items())
    }
    by_trial: dict[str, set[str]] = defaultdict(set)
    for trial in folder.trials:
        # By sweep point, since shards may hold different ones.
        swept = {name: value for name, value in trial.params.items() if len(run.parameters.get(name, ())) > 1}
        if trial.placement:
            cpus = {name: value for name, value in swept.items() if name.endswith(".cpus")}
            by_trial[_at(f"placement on {trial.platform}", cpus)].add(placement_text(trial.placement))
        if trial.rules:
            text = f"{trial.rules.loaded} loaded, digest {trial.rules.digest}"
            by_trial[_at(f"rules of {trial.config}", swept)].add(text)
    return found | {key: _joined(texts) for key, texts in sorted(by_trial.items())}


def sharing_text(placement: Placement) -> str:
    return "each role on cores of its own" if placement.exclusive else "roles sharing cores"


def placement_text(placement: Placement) -> str:
    """Describes a placement without the CPUs' numbers, which do not change a result."""
    spans = {"socket": placement.sockets, "NUMA node": placement.numa_nodes, "L3 cache": placement.l3_caches}
    parts = [sharing_text(placement), *(count(n, noun) for noun, n in spans.items()), placement.core_kind]
    return ", ".join(filter(None, parts))


def _at(what: str, point: dict[str, Value]) -> str:
    return f"{what}, {settings(point)}" if point else what


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(sorted(texts))
