"""Opens results of format 1 as records of today's format. The files themselves are never rewritten."""

from tollgate_analysis.records import Trial

# In format 1 these proofs sent their markers over connections of their own.
_SIDE_PROBES = {"blocks-marker", "alerts-marker"}
# Every network workload had one of these checks, and no local one did.
_TRAFFIC_CHECKS = ("the workload's bytes are seen", "the workload's packets are counted")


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
