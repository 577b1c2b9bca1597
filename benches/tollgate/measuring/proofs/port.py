"""A firewall's proof: the marked probe is a UDP datagram to a port that has to be blocked."""

from tollgate.measuring.proofs.marker import BlocksMarker
from tollgate.measuring.proofs.probes import Probe
from tollgate.model.definitions import Role


class BlocksPort(BlocksMarker):
    fields = ("port",)
    late = False

    def _marked_probe(self, sender: Role, depth: int) -> Probe:
        return Probe(f"marked-{sender}", sender, "probe\n", udp_port=self.spec.port)

    def _remind(self) -> None:
        """Nothing else sends a datagram again that overload lost on its way to the firewall."""
        self._probes.send(self._marked)
