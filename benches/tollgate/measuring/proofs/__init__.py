"""The kinds of proof that a defence can declare."""

from tollgate.errors import UsageError, unknown
from tollgate.measuring.proofs.base import Prover, Unproven
from tollgate.measuring.proofs.commands import Commands
from tollgate.measuring.proofs.confines import Confines
from tollgate.measuring.proofs.marker import SENDERS, BlocksMarker, Passes
from tollgate.measuring.proofs.passive import AlertsMarker
from tollgate.measuring.proofs.port import BlocksPort
from tollgate.measuring.proofs.rate import LimitsRate
from tollgate.measuring.proofs.tunnel import NoClearText
from tollgate.model.definitions import Defence
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Check

__all__ = ["KINDS", "SENDERS", "check", "of"]

KINDS: dict[str, type[Prover]] = {
    "alerts-marker": AlertsMarker,
    "blocks-marker": BlocksMarker,
    "blocks-port": BlocksPort,
    "commands": Commands,
    "confines": Confines,
    "limits-rate": LimitsRate,
    "no-clear-text": NoClearText,
    "passes": Passes,
    "unproven": Unproven,
}


def of(defence: RunningDefence, checks: list[Check]) -> Prover:
    return KINDS[defence.resolved.definition.proof.kind](defence, checks)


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
