"""Makes the stored record of a trial."""

from tollgate.errors import WorkloadError
from tollgate.measuring import outcome
from tollgate.measuring.result import TrialResult
from tollgate.model.cell import ResolvedCell
from tollgate.testbed.testbed import Testbed
from tollgate_analysis.records import Proof, Trial


def of(
    found: TrialResult,
    cell: ResolvedCell,
    block: int,
    testbed: Testbed,
    started: str,
    raw: str,
) -> Trial:
    chain, job = cell.chain, cell.job
    reason = str(found.failure) if found.failure else None
    ruleset = next((each.ruleset for each in chain if each.ruleset), None)
    return Trial(
        cell=cell.key,
        config=cell.config,
        platform=cell.platform,
        defence=cell.defence,
        workload=cell.workload,
        params=dict(cell.shown),
        kind=cell.kind,
        baseline=cell.baseline.key if cell.baseline else None,
        control=cell.control.key if cell.control else None,
        hook=chain[0].definition.hook if len(chain) == 1 else None,
        trial=block,
        boot=testbed.boot,
        accelerator=testbed.accelerator,
        placement=testbed.placement.record,
        link=cell.link,
        started=started,
        seconds=found.seconds,
        valid=reason is None,
        reason=reason,
        proof=Proof(
            kind="+".join(each.definition.proof.kind for each in chain),
            status="failed" if reason else found.status,
            summary="" if reason else found.summary,
            checks=found.checks,
            depths=found.depths,
            cut_short=isinstance(found.failure, WorkloadError) and all(each.passed for each in found.checks),
        ),
        rules=ruleset.counts(job.timed.all_flows) if ruleset else None,
        hits=found.hits,
        encrypted=job.timed.encrypted,
        headline=job.timed.headline,
        higher_is_better=job.timed.better == "higher",
        saturated=found.saturated,
        notes=found.notes,
        metrics=(found.work or outcome.unknown(job.timed, (reason or "").partition("\n")[0])) + found.metrics,
        series=found.series,
        latencies=None if reason else found.latencies,
        raw=raw,
    )
