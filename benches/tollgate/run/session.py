"""A run from its request to its report."""

import secrets
import shlex
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from tollgate import cache, interrupts
from tollgate.errors import FULL, TollgateError, UsageError, full_disk
from tollgate.host import facts, lock, tuning
from tollgate.interface.progress import Progress
from tollgate.kits import kit
from tollgate.kits.kit import Kit
from tollgate.measuring import proofs
from tollgate.model.drivers import Accelerator
from tollgate.model.plan import Plan
from tollgate.planning import preflight, resolver
from tollgate.planning.estimate import Duration
from tollgate.planning.selection import Selection
from tollgate.platforms import accelerator
from tollgate.run import file_check, flamegraph
from tollgate.run.runner import Runner
from tollgate.storage import store
from tollgate.storage.store import Store
from tollgate.storage.stored_run import StoredRun
from tollgate.testbed.namespaces import RunNamespaces
from tollgate_analysis.records import FORMAT, KitInfo, Run


def check(selection: Selection) -> None:
    """Refuses what can be refused without a kit."""
    preflight.check(selection)
    known = selection.catalogue.all.defences
    for name in sorted(selection.contents & known.keys()):
        proofs.check(name, known[name])


def prepare(selection: Selection) -> tuple[Kit, Plan]:
    """Installs nothing until the request has been checked, and boots nothing."""
    check(selection)
    preflight.require_disk(selection)
    built = kit.for_entries(selection.catalogue.all, selection.request.extensions, selection.contents)
    if disabled := sorted(selection.contents - set(built.contents)):
        raise UsageError(f"the flake that made this kit has set `enable = false` for {', '.join(disabled)}.")
    plan = resolver.resolve(selection, built.sniffer, built.programs)
    for cell in plan.cells:
        for each in cell.chain:
            proofs.check_fit(each.name, each.definition, cell.job)
    for warning in plan.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return built, plan


def _describe(plan: Plan, built: Kit, chosen: Accelerator | None, root: bool) -> Run:
    request, found = plan.request, plan.inputs
    whole = [sorted(cell.key for cell in plan.cells), request.trials, request.duration, found.digests]
    return Run(
        format=FORMAT,
        tollgate=version("tollgate"),
        id=cache.digest(whole if request.shard else secrets.token_hex())[:16],
        shard="/".join(map(str, request.shard)) if request.shard else None,
        command=["tollgate", *sys.argv[1:]],
        started=store.now(),
        seed=request.seed,
        profile=request.profile,
        suite=request.suite,
        trials=request.trials,
        duration=request.duration,
        warmup=request.warmup,
        parameters=dict(plan.parameters),
        legends=dict(plan.legends),
        request=request.model_dump(mode="json"),
        inputs=found.digests,
        inputs_root=str(found.top),
        definitions=plan.definitions,
        kit=KitInfo(source=built.source, hash=built.hash, revision=built.revision, versions=built.versions),
        host=facts.describe(),
        privilege="root" if root else "user namespace",
        accelerator=chosen,
        links=plan.links,
        planned=[cell.key for cell in plan.share],
        skipped=list(plan.skipped),
    )


def run(
    selection: Selection,
    out: Path | None,
    resumed: StoredRun | None = None,
    repeated: StoredRun | None = None,
) -> int:
    """Returns the exit status."""
    built, plan = prepare(selection)
    if repeated:
        repeated.require_copies_alone(plan.inputs, plan.request.inventory)
    stored = None
    try:
        with ExitStack() as stack:
            # Before the wait for the host lock, since sudo may ask for a password.
            namespaces = RunNamespaces(stack, plan.root_reasons)
            stack.enter_context(lock.held())
            if plan.request.tune:
                stack.enter_context(tuning.steady())
            chosen = accelerator.choose(plan, built, namespaces)
            described = _describe(plan, built, chosen, namespaces.root)
            if resumed:
                resumed.require_unchanged(described)
            else:
                file_check.run(plan, built, namespaces, chosen)
            stored = stack.enter_context(
                store.reopen(resumed.folder) if resumed else store.create(out, described, plan.inputs)
            )
            duration = Duration(selection, emulated=chosen == "tcg")
            progress = stack.enter_context(Progress(plan, duration, stored.folder, stored.trials))
            runner = Runner(plan, built, namespaces, chosen, stored, progress)
            runner.run()
            drawn = not plan.request.flamegraph or flamegraph.draw_all(runner)
            return int(not drawn or any(not trial.valid for trial in stored.trials))
    except (KeyboardInterrupt, TollgateError, OSError) as error:
        if interrupts.seen():
            print(f"Interrupted. {_how_to_resume(stored) if stored else ''}".strip(), file=sys.stderr)
            return interrupts.STATUS
        if stored and isinstance(error, TollgateError):
            raise type(error)(f"{error}\n  {_how_to_resume(stored)}") from None
        if stored and isinstance(error, OSError) and error.errno in FULL:
            raise TollgateError(f"{full_disk(error)}\n  {_how_to_resume(stored)}") from None
        raise
    finally:
        if stored and stored.trials:
            _finish(stored)


def _how_to_resume(stored: Store) -> str:
    command = shlex.join(["tollgate", "run", "--resume", "--out", str(stored.folder)])
    return f"Finished trials are kept ({len(stored.trials)}). Go on with: {command}"


def _finish(stored: Store) -> None:
    earlier = sys.exception()
    try:
        from tollgate_analysis.finish import finish

        finish(stored.folder)
    except KeyboardInterrupt:
        print(f"The report is not written yet. {_how_to_resume(stored)}", file=sys.stderr)
        raise
    except OSError as error:
        if error.errno not in FULL:
            raise
        # Remove what was half written, or it would be taken for complete.
        for name in ("results.csv", "report.html"):
            (stored.folder / name).unlink(missing_ok=True)
        if not earlier:
            raise TollgateError(f"{full_disk(error)}\n  {_how_to_resume(stored)}") from None
