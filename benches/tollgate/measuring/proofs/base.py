"""The steps of a proof within one trial."""

from collections.abc import Mapping

from tollgate.errors import TrialError
from tollgate.model.definitions import Role
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Check


class Prover:
    """A step that fails raises TrialError. `arm` and `fire` belong together: only `fire` is in the window."""

    proves = True
    crosses_links = True  # so a local workload skips it
    counters: tuple[str, ...] = ()  # that the defence has to declare
    fields: tuple[str, ...] = ()  # that the defence's `proof` has to give
    workload = ""  # the name of the trial's

    def __init__(self, defence: RunningDefence, checks: list[Check]) -> None:
        self.defence = defence
        self.testbed = defence.testbed
        self.spec = defence.resolved.definition.proof
        self._checks = checks

    def before(self) -> None:
        """Before the warm-up."""

    def arm(self) -> None:
        """Between the warm-up and the timed window."""

    def fire(self) -> None:
        """Under the load."""

    def window(self, received: Mapping[Role, float], seconds: float) -> None:
        """Given the bytes that reached the client and the server in the timed window."""

    def after(self) -> None:
        """After the timed window."""

    def counted(self, counts: Mapping[str, float]) -> None:
        """Given the rise of the defence's counters."""

    def close(self) -> None:
        """At the end, however the trial went."""

    def require(self, name: str, passed: bool, failure: str, detail: str = "") -> None:
        self._checks.append(Check(name=f"{self.defence.name}: {name}", passed=passed, detail=detail))
        if not passed:
            raise TrialError(failure)


class Unproven(Prover):
    proves = False
    crosses_links = False
