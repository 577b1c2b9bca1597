"""What a trial has found."""

from dataclasses import dataclass, field

from tollgate.errors import TrialError
from tollgate_analysis.records import Check, Metric, Series


@dataclass
class TrialResult:
    """Filled in as the trial goes, so that one that fails keeps what it had."""

    failure: TrialError | None = None
    proven: bool = False
    seconds: float = 0
    saturated: str | None = None
    work: list[Metric] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    raw: dict[str, str | bytes] = field(default_factory=dict)

    def value(self, role: str, name: str) -> float:
        """For the proof's checks, which an unknown value has to fail."""
        every = (*self.work, *self.metrics)
        return next((each.value or 0 for each in every if (each.role, each.metric) == (role, name)), 0)

    def require(self, name: str, passed: bool, detail: str, failure: str) -> None:
        self.checks.append(Check(name=name, passed=passed, detail=detail))
        if not passed:
            raise TrialError(failure)
