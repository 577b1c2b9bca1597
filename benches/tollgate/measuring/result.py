"""What a trial has found."""

from dataclasses import dataclass, field

from tollgate.errors import TrialError
from tollgate.model.definitions import Flow
from tollgate_analysis.records import Check, Depth, Histogram, Metric, ProofStatus, RuleHit, Series


@dataclass
class TrialResult:
    """Filled in as the trial goes, so that one that fails keeps what it had."""

    failure: TrialError | None = None
    status: ProofStatus = "failed"
    summary: str = ""
    seconds: float = 0
    saturated: str | None = None
    work: list[Metric] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    latencies: Histogram | None = None
    checks: list[Check] = field(default_factory=list)
    depths: list[Depth] = field(default_factory=list)
    hits: list[RuleHit] | None = None
    notes: list[str] = field(default_factory=list)
    raw: dict[str, str | bytes] = field(default_factory=dict)
    # The defence may go on blocking the flows that the proof marked, so no later trial may use their ports.
    marked: set[Flow] = field(default_factory=set)
    restart_defence: bool = False  # the defence may be blocking more than the marked flows

    def value(self, role: str, name: str) -> float:
        """0 for an unknown value, so that a check on it fails."""
        every = (*self.work, *self.metrics)
        return next((each.value or 0 for each in every if (each.role, each.metric) == (role, name)), 0)

    def require(self, name: str, passed: bool, detail: str, failure: str) -> None:
        self.checks.append(Check(name=name, passed=passed, detail=detail))
        if not passed:
            raise TrialError(failure)
