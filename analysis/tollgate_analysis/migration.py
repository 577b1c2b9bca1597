"""Opens results of format 1 as records of today's format. The files themselves are never rewritten."""

from typing import Any

from tollgate_analysis.records import Run, Trial

# In format 1 these proofs sent their markers over connections of their own.
_SIDE_PROBES = {"blocks-marker", "alerts-marker"}
# Every network workload had one of these checks, and no local one did.
_TRAFFIC_CHECKS = ("the workload's bytes are seen", "the workload's packets are counted")


def run_from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    """run.json, before it is validated. It held one link for each configuration."""
    if not isinstance(links := data.get("links"), dict):
        return data
    return data | {"links": {config: [link] for config, link in links.items()}}


def with_every_link(run: Run, trials: list[Trial]) -> Run:
    """Of a sweep of link settings, format 1 listed only the last. Its trials have the others."""
    links = {
        config: list(dict.fromkeys([*(trial.link for trial in trials if trial.config == config), *listed]))
        for config, listed in run.links.items()
    }
    return run.model_copy(update={"links": links})


def trial_from_format_1(trial: Trial) -> Trial:
    """A proof that never ran on the workload's own flows is "probed". The trial stays valid."""
    proof, kinds = trial.proof, set(trial.proof.kind.split("+"))
    networked = any(check.name.endswith(_TRAFFIC_CHECKS) for check in proof.checks)
    if proof.status != "proven":
        return trial
    if kinds & _SIDE_PROBES:
        shown = "Markers were caught on connections of their own"
    elif "commands" in kinds and networked:
        shown = "The defence's own test commands passed"
    else:
        return trial
    summary = f"{shown}; the workload's flows were not tested."
    return trial.model_copy(
        update={"proof": proof.model_copy(update={"status": "probed", "summary": summary})}
    )
