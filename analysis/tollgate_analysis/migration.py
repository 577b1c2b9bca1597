"""Opens results of format 1 as records of today's format. The files themselves are never rewritten."""

from typing import Any

from tollgate_analysis.records import Run, Trial

# In format 1 these proofs sent their markers over connections of their own.
_MARKERS = {"blocks-marker", "alerts-marker"}
# Only the defence's own count of bytes ties these proofs to the workload.
_NEED_BYTES = {"blocks-port", "no-clear-text", "passes", "commands"}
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
    """A proof that was never tied to the workload's own traffic is "probed". The trial stays valid."""
    proof = trial.proof
    networked = any(check.name.endswith(_TRAFFIC_CHECKS) for check in proof.checks)
    if proof.status != "proven" or trial.kind != "defence" or not networked:
        return trial
    kinds = dict(zip(trial.defence.split("+"), proof.kind.split("+"), strict=False))
    if _MARKERS & set(kinds.values()):
        summary = "Markers were caught on connections of their own; the workload's flows were not tested."
    elif any(kind in _NEED_BYTES and not _counted_bytes(trial, name) for name, kind in kinds.items()):
        summary = "The defence acted on probes, but nothing shows that the workload passed through it."
    else:
        return trial
    return trial.model_copy(
        update={"proof": proof.model_copy(update={"status": "probed", "summary": summary})}
    )


def _counted_bytes(trial: Trial, defence: str) -> bool:
    counter = f"defence_{defence}_bytes" if "+" in trial.defence else "defence_bytes"
    return any(metric.metric in (counter, f"{counter}_whole_trial") for metric in trial.metrics)
