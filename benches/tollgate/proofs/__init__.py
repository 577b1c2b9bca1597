"""The kinds of proof that a defence can declare."""

from tollgate.entries.definitions import Defence
from tollgate.errors import UsageError, unknown
from tollgate.proofs.base import Proof, Unproven
from tollgate.proofs.commands import Commands
from tollgate.proofs.confines import Confines
from tollgate.proofs.marker import SENDERS, BlocksMarker, Passes
from tollgate.proofs.passive import AlertsMarker
from tollgate.proofs.port import BlocksPort
from tollgate.proofs.rate import LimitsRate
from tollgate.proofs.tunnel import NoClearText
from tollgate.rig.defence import Running
from tollgate_analysis.records import Check

__all__ = ["KINDS", "SENDERS", "check", "of"]

KINDS: dict[str, type[Proof]] = {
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


def of(defence: Running, checks: list[Check]) -> Proof:
    return KINDS[defence.prepared.definition.proof.kind](defence, checks)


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
