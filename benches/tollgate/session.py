"""A run from its request to its report."""

import secrets
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from tollgate_analysis.records import FORMAT, KitInfo, Run

from tollgate import accelerator, host, inputs, kit, proofs, store, turns
from tollgate.enclosure import Enclosure
from tollgate.estimate import Estimate
from tollgate.kit import Kit
from tollgate.plan import Plan
from tollgate.progress import Progress
from tollgate.resolver import Resolver
from tollgate.runner import Runner
from tollgate.store import Store
from tollgate.testbed import Accelerator

INTERRUPTED = 130


def check_proofs(plan: Plan) -> None:
    for name in sorted(plan.contents & plan.catalogue.all.defences.keys()):
        proofs.check(name, plan.catalogue.all.defences[name])


def prepare(plan: Plan) -> tuple[Kit, Resolver]:
    """Everything that can be refused is refused here, before anything boots."""
    check_proofs(plan)
    built = kit.obtain(plan.request.extensions, plan.contents)
    resolver = Resolver(plan, built)
    resolver.check()
    return built, resolver


def choose_accelerator(plan: Plan, built: Kit, enclosure: Enclosure) -> Accelerator | None:
    if not any(plan.catalogue.all.platforms[cell.platform].machine for cell in plan.cells):
        return None
    wanted = plan.request.accelerator
    return accelerator.find(built, plan.catalogue.all, enclosure) if wanted == "auto" else wanted


def _describe(plan: Plan, built: Kit, chosen: Accelerator | None, digests: dict[str, str]) -> Run:
    request = plan.request
    return Run(
        format=FORMAT,
        tollgate=version("tollgate"),
        id=secrets.token_hex(8),
        command=["tollgate", *sys.argv[1:]],
        started=store.now(),
        seed=request.seed,
        profile=request.profile,
        suite=request.suite,
        trials=request.trials,
        duration=request.duration,
        warmup=request.warmup,
        parameters=plan.parameters,
        request=request.model_dump(mode="json"),
        inputs=digests,
        kit=KitInfo(source=built.source, hash=built.hash, revision=built.revision, versions=built.versions),
        host=host.describe(),
        accelerator=chosen,
        links={cell.config: cell.link for cell in plan.cells},
        skipped=plan.skipped,
    )


def run(plan: Plan, out: Path | None) -> int:
    """Returns the exit status."""
    built, resolver = prepare(plan)
    stored = None
    try:
        with ExitStack() as stack:
            stack.enter_context(turns.turn(" ".join(["tollgate", *sys.argv[1:]])))
            enclosure = Enclosure(stack)
            chosen = choose_accelerator(plan, built, enclosure)
            folder = store.claim(out)
            digests = store.write_inputs(folder, inputs.collect(plan, resolver))
            stored = Store(folder, _describe(plan, built, chosen, digests))
            progress = stack.enter_context(Progress(plan, Estimate(plan, emulated=chosen == "tcg"), folder))
            Runner(plan, built, resolver, enclosure, chosen, stored, progress).run()
            return int(any(not trial.valid for trial in stored.trials))
    except KeyboardInterrupt:
        print(
            f"Interrupted. {len(stored.trials) if stored else 0} finished trials are kept.", file=sys.stderr
        )
        return INTERRUPTED
    finally:
        if stored and stored.trials:
            from tollgate_analysis.finish import finish

            finish(stored.folder)
