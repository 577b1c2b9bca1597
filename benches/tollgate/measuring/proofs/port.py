"""A firewall's proof: the marked probe is a UDP datagram to a port that has to be blocked."""

from tollgate.measuring.proofs.probes import Probe
from tollgate.measuring.proofs.side import Passes
from tollgate.model.definitions import ENDS
from tollgate_analysis.records import ProofStatus


class BlocksPort(Passes):
    stops = True
    counters = ("dropped",)
    fields = ("port",)

    _with_clean = True

    def first_round(self) -> bool:
        if super().first_round():
            return True
        # The firewall refuses the clean probes' port too. The workload itself shows that good traffic passes.
        self._with_clean = False
        return super().first_round()

    def marked_probes(self, depth: int) -> list[Probe]:
        return [Probe(f"marked-{sender}", sender, "probe\n", udp_port=self.spec.port) for sender in ENDS]

    def clean_probes(self, name: str) -> list[Probe]:
        return super().clean_probes(name) if self._with_clean else []

    def remind(self) -> None:
        """Nothing else resends a datagram that overload lost on its way to the firewall."""
        self.probes.send(self.marked)

    def shown(self) -> tuple[ProofStatus, str]:
        return self.beside_the_path(f"A datagram to port {self.spec.port} was stopped in both directions")
