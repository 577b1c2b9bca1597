"""Judges one cell against its earlier counterpart: its cost, its proof, and what its rules hit."""

import math
from dataclasses import dataclass, field, replace

from tollgate_analysis import formats, intervals, protection
from tollgate_analysis.cells import EFFICACY, CellResult, headlines
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import RuleHit

WITHIN, REGRESSION, UNCLEAR = "within the threshold", "regression", "cannot tell"
WORST_FIRST = (REGRESSION, UNCLEAR, WITHIN)

MOST_TRIALS = 200  # the largest number of trials that the gate advises
MORE_HITS = 2  # a count has risen if every new trial has this many times that of any old one
MOST_MARKERS = 50  # that a proof adds to a defence's own counts in one trial, with retransmissions

# These proofs rank below all others, since they do not show that anything was stopped.
_WEAKER_PROOFS = {"passes": 0, "alerts-marker": 1}


@dataclass(frozen=True)
class Change:
    old: CellResult | None
    new: CellResult | None
    verdict: str
    remarks: tuple[str, ...] = ()
    slowdown: Estimate | None = None  # new over old, in time per unit of work; 1.1 is 10% slower
    new_hits: list[RuleHit] = field(default_factory=list)  # only the alerts and drops that are new
    alerts_more: bool = False

    @property
    def remark(self) -> str:
        """The remarks, or "improved" if the cost fell and there is no other remark."""
        faster = self.slowdown and self.slowdown.high is not None and self.slowdown.high < 1
        return "; ".join(self.remarks) or ("improved" if faster else "")

    def at_best(self, verdict: str, remark: str) -> "Change":
        """Worsens the verdict to `verdict` if it is better than that. The deciding remark comes first."""
        if WORST_FIRST.index(verdict) < WORST_FIRST.index(self.verdict):
            return replace(self, verdict=verdict, remarks=(remark, *self.remarks))
        return replace(self, remarks=(*self.remarks, remark))


def judge(old: CellResult, new: CellResult, threshold: float, tail: float, paired: bool) -> Change:
    """`paired` cells come from one run, so their trials are compared block by block."""
    if old.emulated != new.emulated:
        change = Change(old, new, UNCLEAR, ("only one of the two was emulated",))
    elif old.first.headline != new.first.headline:
        change = Change(old, new, UNCLEAR, ("the two measure different metrics",))
    elif old.efficacy:
        change = _efficacy(old, new)
    else:
        change = _cost(old, new, threshold, tail, paired)
    if lost := lost_proof(old, new):
        change = change.at_best(UNCLEAR, lost)
    return _with_hits(_with_failures(change, new), old, new)


def judge_added(new: CellResult) -> Change:
    """A cell without a counterpart has no cost to compare, but it still has to work."""
    return _with_hits(_with_failures(Change(None, new, WITHIN), new), None, new)


def log_slowdowns(cell: CellResult, pairs: list[tuple[float, float]]) -> list[float]:
    """For each pair of headline values, log(first / second) in time per unit of work."""
    sign = -1 if cell.first.higher_is_better else 1
    return [sign * math.log(ours / theirs) for ours, theirs in pairs] if intervals.ratio(pairs) else []


def _cost(old: CellResult, new: CellResult, threshold: float, tail: float, paired: bool) -> Change:
    if paired:
        series = [log_slowdowns(new, headlines(new, old))]
    else:
        series = [log_slowdowns(cell, cell.paired) for cell in (new, old)]
    if min(map(len, series)) < 2:
        needs = (
            "two blocks with a valid trial of both"
            if paired
            else "two valid trials with a baseline in each run"
        )
        return Change(old, new, UNCLEAR, (f"needs {needs}",))
    change = (
        intervals.arithmetic(series[0], tail) if paired else intervals.difference(series[0], series[1], tail)
    )
    limit = math.log1p(threshold)
    assert change.low is not None and change.high is not None
    if change.low > limit:
        return Change(old, new, REGRESSION, (), change.exp())
    if change.high <= limit:
        return Change(old, new, WITHIN, (), change.exp())
    # The number of trials at which a true slowdown equal to this estimate is decided with 80% power.
    z = intervals.quantile(math.inf, tail) + intervals.quantile(math.inf, 0.2)
    distance = max(abs(change.value - limit), 1e-9)
    needed = max(change.n + 2, math.ceil(sum(map(intervals.variance, series)) * (z / distance) ** 2))
    advice = f"try {needed} trials" if paired else f"try {needed} trials in each run"
    if needed > MOST_TRIALS:
        advice = "too noisy, or too near the threshold"
    return Change(old, new, UNCLEAR, (advice,), change.exp())


def _efficacy(old: CellResult, new: CellResult) -> Change:
    before, after = old.values("client", EFFICACY), new.values("client", EFFICACY)
    if not (before and after):
        return Change(old, new, UNCLEAR, ("needs a valid trial of each",))
    if max(after) < min(before):
        return Change(old, new, REGRESSION, ("it stops fewer markers",))
    if min(after) < min(before):
        return Change(old, new, UNCLEAR, ("some trials stop fewer markers",))
    return Change(old, new, WITHIN)


def lost_proof(old: CellResult, new: CellResult) -> str:
    """How the new cell's valid trials show less than the old one's did, if they do."""
    if not (old.valid and new.valid) or "unproven" in old.marks:
        return ""
    if weaker := [mark for mark in new.proof_marks if mark not in old.marks]:
        return f"it lost its proof: now {weaker[0]}, was {protection.status(old)}"
    before, after = (cell.first.proof.kind for cell in (old, new))
    if _strength(after) < _strength(before):
        return f"it lost its proof: now {after}, was {before}"
    return ""


def _strength(kinds: str) -> int:
    return min(_WEAKER_PROOFS.get(kind, len(_WEAKER_PROOFS)) for kind in kinds.split("+"))


def _with_failures(change: Change, new: CellResult) -> Change:
    """A defence can be what makes a tool hang or fail, so a failed workload counts too."""
    for what, failed in (("proof", new.failed_proofs), ("workload", new.failed_workloads)):
        if failed:
            change = change.at_best(UNCLEAR, f"the {what} failed in {formats.count(failed, 'new trial')}")
    return change


def _with_hits(change: Change, old: CellResult | None, new: CellResult) -> Change:
    hits = [
        hit.model_copy(
            update={effect: 0 for effect in ("alerts", "drops") if not _is_new(old, new, hit, effect)}
        )
        for hit in new.hits
    ]
    change = replace(change, new_hits=[hit for hit in hits if hit.alerts or hit.drops])
    if dropping := [f"sid {hit.sid}" for hit in hits if hit.drops]:
        change = change.at_best(REGRESSION, f"good traffic is newly dropped by {formats.some(dropping)}")
    if alerting := [f"sid {hit.sid}" for hit in hits if hit.alerts]:
        remark = f"new alerts from {formats.some(alerting)}"
        if old and not old.knows_hits:
            remark = f"alerts from {formats.some(alerting)}; the old run did not record its own"
        return replace(change.at_best(WITHIN, remark), alerts_more=True)
    if old and new.rules and not new.knows_hits and protection.status(old) == protection.status(new):
        if rise := _counter_rise(old, new, "dropped"):
            change = change.at_best(REGRESSION, f"good traffic is newly dropped: {rise}")
        if rise := _counter_rise(old, new, "alerts"):
            change = replace(change.at_best(WITHIN, f"new alerts: {rise}"), alerts_more=True)
    return change


def _is_new(old: CellResult | None, new: CellResult, hit: RuleHit, effect: str) -> bool:
    """Whether a rule did not have this effect before, or had it on a much smaller share of the work."""
    if old is None or not any(each.sid == hit.sid and getattr(each, effect) for each in old.hits):
        return True
    return _risen(*(_per_unit_of_work(cell, hit.sid, effect) for cell in (old, new)))


def _per_unit_of_work(cell: CellResult, sid: int, effect: str) -> list[float]:
    return [
        sum(getattr(hit, effect) for hit in sample.trial.hits or [] if hit.sid == sid) / work
        for sample in cell.valid
        if (work := sample.get("client", "requests") or sample.get("client", "bytes"))
    ]


def _counter_rise(old: CellResult, new: CellResult, counter: str) -> str:
    """Compares the defence's own totals, for trials that have no counts by rule."""
    before, after = (
        cell.values("security", f"defence_{counter}")
        or cell.values("security", f"defence_{counter}_whole_trial")
        for cell in (old, new)
    )
    if not _risen(before, [count - MOST_MARKERS for count in after]):
        return ""
    return f"{min(after):,.0f} or more in each trial, was at most {max(before):,.0f}"


def _risen(before: list[float], after: list[float]) -> bool:
    return bool(before and after) and min(after) > MORE_HITS * max(before)
