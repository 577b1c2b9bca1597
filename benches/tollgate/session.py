"""A run from its request to its report."""

import secrets
import shlex
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

from tollgate import cache, proofs, tree
from tollgate.errors import FULL, TollgateError, UsageError, full_disk
from tollgate.interface import interrupts
from tollgate.interface.progress import Progress
from tollgate.kits import kit
from tollgate.kits.kit import Kit
from tollgate.measuring import flamegraph
from tollgate.measuring.runner import Runner
from tollgate.planning.estimate import Estimate
from tollgate.planning.plan import Plan
from tollgate.planning.resolver import Resolver
from tollgate.rig import accelerator, cores, privilege, tuning, turns
from tollgate.rig.enclosure import Enclosure
from tollgate.rig.testbed import DATA, Accelerator
from tollgate.storage import host, inputs, store
from tollgate.storage.earlier import Earlier
from tollgate.storage.inputs import Inputs
from tollgate.storage.store import Store
from tollgate_analysis.records import FORMAT, KitInfo, Run


def check(plan: Plan) -> None:
    """What can be refused without a kit."""
    cores.check(plan)
    if plan.request.tune:
        if plan.inventory:
            raise UsageError("--tune acts on this host alone, and not on those of the inventory.")
        tuning.settings()
    for name in sorted(plan.contents & plan.catalogue.all.defences.keys()):
        proofs.check(name, plan.catalogue.all.defences[name])


def _require_disk(plan: Plan) -> None:
    """The roles' data lives in the cache, and in memory a disk's figures would be wrong."""
    known = plan.catalogue.all
    storing = [
        cell.workload
        for cell in plan.share
        if known.platforms[cell.platform].driver != "ssh"
        and DATA in known.workloads[cell.workload].model_dump_json()
    ]
    if storing and not host.on_disk(cache.root()):
        raise UsageError(
            f"{storing[0]} needs a disk for its data, and {cache.root()} is in memory. "
            "Set TOLLGATE_CACHE to a folder on a disk."
        )


def prepare(plan: Plan) -> tuple[Kit, Resolver]:
    """Everything that can be refused is refused here, before anything boots."""
    check(plan)
    _require_disk(plan)
    built = kit.obtain(plan.request.extensions, plan.contents)
    resolver = Resolver(plan, built)
    resolver.check()
    return built, resolver


def choose_accelerator(plan: Plan, built: Kit, enclosure: Enclosure) -> Accelerator | None:
    if not any(plan.catalogue.all.platforms[cell.platform].machine for cell in plan.share):
        return None
    wanted = plan.request.accelerator
    return accelerator.find(built, plan.catalogue.all, enclosure) if wanted == "auto" else wanted


def _definitions(plan: Plan) -> str:
    """The kit's hash does not cover these, since they are read at run time."""
    known = plan.catalogue.all
    entries = [
        group[name].model_dump_json().replace(str(tree.ROOT), "")
        for group in (known.defences, known.workloads, known.platforms)
        for name in sorted(plan.contents & group.keys())
    ]
    files = sorted(cache.file_digest(path) for path in plan.catalogue.named if path.is_file())
    return cache.digest(entries, files, plan.parameters)[:12]


def _describe(plan: Plan, built: Kit, chosen: Accelerator | None, found: Inputs, root: bool) -> Run:
    request = plan.request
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
        parameters=plan.parameters,
        request=request.model_dump(mode="json"),
        inputs=found.digests,
        inputs_root=str(found.top),
        definitions=_definitions(plan),
        kit=KitInfo(source=built.source, hash=built.hash, revision=built.revision, versions=built.versions),
        host=host.describe(),
        privilege="root" if root else "user namespace",
        accelerator=chosen,
        links={cell.config: cell.link for cell in plan.cells},
        skipped=plan.skipped,
    )


def run(plan: Plan, out: Path | None, resumed: Earlier | None = None, repeated: Earlier | None = None) -> int:
    """Returns the exit status."""
    built, resolver = prepare(plan)
    found = inputs.collect(plan, resolver)
    if repeated:
        repeated.require_copies_alone(found, plan.request.inventory)
    stored = None
    try:
        with ExitStack() as stack:
            # Before the wait for a turn, since sudo may ask for a password.
            enclosure = Enclosure(stack, privilege.reasons(plan))
            stack.enter_context(turns.turn())
            if plan.request.tune:
                stack.enter_context(tuning.steady())
            chosen = choose_accelerator(plan, built, enclosure)
            described = _describe(plan, built, chosen, found, enclosure.root)
            if resumed:
                resumed.require_unchanged(described)
            stored = stack.enter_context(
                store.reopen(resumed.folder) if resumed else store.create(out, described, found)
            )
            estimate = Estimate(plan, emulated=chosen == "tcg")
            progress = stack.enter_context(Progress(plan, estimate, stored.folder, stored.trials))
            runner = Runner(plan, built, resolver, enclosure, chosen, stored, progress)
            runner.run()
            drawn = not plan.request.flamegraph or flamegraph.draw_all(runner)
            return int(not drawn or any(not trial.valid for trial in stored.trials))
    except (KeyboardInterrupt, TollgateError, OSError) as error:
        if interrupts.seen():
            print(f"Interrupted. {_way_on(stored) if stored else ''}".strip(), file=sys.stderr)
            return interrupts.STATUS
        if stored and isinstance(error, TollgateError):
            raise type(error)(f"{error}\n  {_way_on(stored)}") from None
        if stored and isinstance(error, OSError) and error.errno in FULL:
            raise TollgateError(f"{full_disk(error)}\n  {_way_on(stored)}") from None
        raise
    finally:
        if stored and stored.trials:
            _finish(stored)


def _way_on(stored: Store) -> str:
    command = shlex.join(["tollgate", "run", "--resume", "--out", str(stored.folder)])
    return f"Finished trials are kept ({len(stored.trials)}). Go on with: {command}"


def _finish(stored: Store) -> None:
    from tollgate_analysis.finish import finish

    earlier = sys.exception()
    try:
        finish(stored.folder)
    except OSError as error:
        if error.errno not in FULL:
            raise
        # Half a table would pass for a whole one.
        for name in ("results.csv", "report.html"):
            (stored.folder / name).unlink(missing_ok=True)
        if not earlier:
            raise TollgateError(f"{full_disk(error)}\n  {_way_on(stored)}") from None
