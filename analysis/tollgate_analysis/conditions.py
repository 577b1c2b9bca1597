"""What two runs have to share before their trials are repeats of each other."""

from collections.abc import Iterable
from dataclasses import dataclass

from tollgate_analysis.cells import link_text
from tollgate_analysis.folder import Folder
from tollgate_analysis.formats import plain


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
    rules: dict[str, set[str]] = {}
    for trial in folder.trials:
        if trial.rules:
            # By sweep point, since shards may hold different ones.
            point = "".join(
                f", {name}={plain(value)}"
                for name, value in sorted(trial.params.items())
                if len(run.parameters.get(name, ())) > 1
            )
            text = f"{trial.rules.loaded} loaded, digest {trial.rules.digest}"
            rules.setdefault(f"rules of {trial.config}{point}", set()).add(text)
    return found | {key: _joined(texts) for key, texts in sorted(rules.items())}


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(sorted(texts))
