"""The roles' counters over the timed window."""

from tollgate_analysis.records import Metric, Series

from tollgate.definitions import ROLES
from tollgate.node import Node
from tollgate.testbed import Testbed

INTERVAL = 0.5


def _unit(name: str) -> str:
    return "s" if name.startswith("cpu_") else "B" if name.endswith("_bytes") else "1"


class Window:
    """Opens at once."""

    def __init__(self, testbed: Testbed, host: Node) -> None:
        self._nodes: dict[str, Node] = {**testbed.nodes, "testbed": host}  # type: ignore[dict-item]
        host.call("sampler.start", scope="machine", interfaces=[], interval=INTERVAL)
        for role in ROLES:
            testbed.nodes[role].call(
                "sampler.start", scope=testbed.scope, interfaces=testbed.interfaces(role), interval=INTERVAL
            )

    def close(self) -> None:
        calls = {role: node.submit("sampler.stop") for role, node in self._nodes.items()}
        self._samples = {role: self._nodes[role].result(call) for role, call in calls.items()}

    def metrics(self, work: list[Metric]) -> list[Metric]:
        return [
            Metric(role=role, metric=name, value=samples[-1][name] - samples[0][name], unit=_unit(name))
            for role, samples in self._samples.items()
            for name in samples[0]
            if name != "time"
        ]

    def series(self) -> list[Series]:
        return []

    def saturated(self) -> str | None:
        return None
