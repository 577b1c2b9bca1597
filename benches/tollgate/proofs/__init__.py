"""The kinds of proof that a defence can declare."""

from tollgate.proofs.base import Proof, Unproven
from tollgate.proofs.marker import AlertsMarker, BlocksMarker, Passes

KINDS: dict[str, type[Proof]] = {
    "alerts-marker": AlertsMarker,
    "blocks-marker": BlocksMarker,
    "passes": Passes,
    "unproven": Unproven,
}
