"""The kinds of proof that a defence can declare."""

from tollgate.errors import UsageError, unknown
from tollgate.measuring.proofs.base import OffThePath, Prover, Unproven
from tollgate.measuring.proofs.commands import RefusesCommand
from tollgate.measuring.proofs.confines import Confines
from tollgate.measuring.proofs.marker import BlocksMarker
from tollgate.measuring.proofs.port import BlocksPort
from tollgate.measuring.proofs.rate import LimitsRate
from tollgate.measuring.proofs.request import BlocksRequest
from tollgate.measuring.proofs.sensor import AlertsMarker
from tollgate.measuring.proofs.side import Passes
from tollgate.measuring.proofs.tunnel import NoClearText
from tollgate.measuring.result import TrialResult
from tollgate.model.definitions import Defence
from tollgate.model.job import Job
from tollgate.testbed.defence import RunningDefence

__all__ = ["KINDS", "check", "check_fit", "of"]

KINDS: dict[str, type[Prover]] = {
    "alerts-marker": AlertsMarker,
    "blocks-marker": BlocksMarker,
    "blocks-port": BlocksPort,
    "blocks-request": BlocksRequest,
    "commands": RefusesCommand,
    "confines": Confines,
    "limits-rate": LimitsRate,
    "no-clear-text": NoClearText,
    "passes": Passes,
    "unproven": Unproven,
}


def of(defence: RunningDefence, job: Job, result: TrialResult) -> Prover:
    kind = KINDS[defence.resolved.definition.proof.kind]
    return (OffThePath if job.timed.local and kind.crosses_links else kind)(defence, job, result)


def check_fit(name: str, defence: Defence, job: Job) -> None:
    """Refuses a workload that an HTTP defence cannot be in front of."""
    ports, port = defence.proof.ports, job.timed.port
    if defence.proof.kind == "blocks-request" and not job.timed.local and port not in (ports or [port or 0]):
        guarded = f" on port {' or '.join(map(str, ports))}" if ports else ""
        raise UsageError(f"{name} guards HTTP{guarded}, which {job.name} does not use. Try --workload nginx.")


def check(name: str, defence: Defence) -> None:
    """Refuses a definition that lacks what its proof reads."""
    where, kind = f"{defence.origin}: defences.{name}", defence.proof.kind
    if kind not in KINDS:
        raise UsageError(f"{where}.proof: {unknown('proof', kind, KINDS)}")
    for field in KINDS[kind].fields:
        if getattr(defence.proof, field) is None:
            raise UsageError(f"{where}.proof.{field}: this field is missing, and the proof {kind} needs it.")
    declared = {counter for source in defence.counters for counter in source.read}
    lag = (defence.lag.until, defence.lag.reaches) if defence.lag else ()
    for counter in (*KINDS[kind].counters, *lag, *(["packets"] if "missed" in declared else [])):
        if counter not in declared:
            raise UsageError(f"{where}.counters: the proof {kind} needs a counter named {counter}.")
