"""What the harness costs: whole trials against the bare tool on a testbed without sampler or probes.

Run it as: taskset -c 0 .venv/bin/python -m performance.sampling [PAIRS [WORKLOAD...]]
On one CPU the sampler takes its time from the workload, which is the worst case and the steadiest.
"""

import math
from contextlib import ExitStack
from statistics import fmean, stdev

import click
from scipy.stats import t as student

from tollgate.catalogue.loader import Catalogue
from tollgate.measuring.load import Load
from tollgate.measuring.result import TrialResult
from tollgate.measuring.trial import TrialRun
from tollgate.model.cell import ResolvedCell
from tollgate.model.request import Request
from tollgate.planning.selection import Selection
from tollgate.run import boot, session
from tollgate.run.boot import Boot
from tollgate.testbed.namespaces import RunNamespaces

REQUEST = Request(
    configs=["b1"],
    workloads=["iperf3-tcp", "netperf-rr"],
    suite=None,
    profile="quick",
    trials=1,
    duration=2,
    warmup=1,
    settings={},
    rules=[],
    extensions=[],
    seed=1,
)


def bare(live: Boot, cell: ResolvedCell) -> float:
    job = cell.job
    live.links.apply(cell.link, bridged=False)
    with live.servers.serving(job, ()):
        load = Load(live.testbed, job, (), (), lambda: None)
        load.warm_up(REQUEST.warmup)
        work, _ = load.timed(REQUEST.duration, lambda: None)
        return TrialResult(work=work).value("client", job.timed.headline)


def measured(live: Boot, cell: ResolvedCell) -> float:
    job = cell.job
    with live.defended(cell) as defences:
        found = TrialRun(live.testbed, live.meter.window, defences, job, REQUEST).run(live.servers)
    if found.failure:
        raise found.failure
    return found.value("client", job.timed.headline)


@click.command()
@click.argument("pairs", type=click.IntRange(2), default=12)
@click.argument("workloads", nargs=-1)
def main(pairs: int, workloads: tuple[str, ...]) -> None:
    request = REQUEST.model_copy(update={"workloads": list(workloads) or REQUEST.workloads})
    kit, plan = session.prepare(Selection(Catalogue(), request, {}))
    with ExitStack() as stack:
        namespaces = RunNamespaces(stack, plan.root_reasons)
        arms = {
            arm: stack.enter_context(boot.booted(plan, plan.cells[0], kit, namespaces, None))
            for arm in (bare, measured)
        }
        for cell in plan.cells:
            logs = []
            for pair in range(pairs):
                order = (bare, measured) if pair % 2 else (measured, bare)
                found = {arm: arm(arms[arm], cell) for arm in order}
                logs.append(math.log(found[measured] / found[bare]))
            margin = student.ppf(0.975, pairs - 1) * stdev(logs) / math.sqrt(pairs)
            low, ratio, high = (math.exp(fmean(logs) + side * margin) for side in (-1, 0, 1))
            print(f"{cell.workload}: harness / bare tool = {ratio:.3f} [{low:.3f}, {high:.3f}]", flush=True)


if __name__ == "__main__":
    main()
