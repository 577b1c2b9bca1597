"""Shows a plan without running it."""

from collections.abc import Iterator

from rich.console import Console
from rich.table import Table

from tollgate.errors import listed
from tollgate.host import kvm, prerequisites
from tollgate.kits import kit
from tollgate.model.plan import Plan
from tollgate.planning import resolver, root
from tollgate.planning.estimate import Duration, clock
from tollgate.planning.selection import Selection


def read_rules(selection: Selection) -> Plan | None:
    """The resolved plan if the user gave rules or rule settings, and otherwise None.

    Reading rules needs the kit's sniffer, so this may build the kit.
    """
    if not selection.has_rule_inputs:
        return None
    prerequisites.install(prerequisites.FOR_CONTAINERS)
    known = selection.catalogue.all.workloads
    converting = {
        name
        for name in selection.contents & known.keys()
        if any(param.converter for param in known[name].params.values())
    }
    built = kit.obtain(selection.request.extensions if converting else (), converting)
    return resolver.resolve(selection, built.sniffer, built.programs)


def _rule_lines(plan: Plan) -> Iterator[str]:
    for cell in plan.share:
        for each in cell.chain:
            if each.ruleset:
                counts = each.ruleset.counts(cell.job.timed.all_flows)
                yield (
                    f"Rules: {each.name} gets {counts.loaded:,}, of which {counts.blocking:,} block and "
                    f"{counts.alerting:,} only alert; {counts.applicable:,} apply to {cell.workload}"
                )
    yield from (f"warning: {warning}" for warning in plan.warnings)
    if plan.doubts:
        yield f"warning: these rules look broken. A run asks the defence itself:{listed(plan.doubts)}"


def show(selection: Selection, plan: Plan | None) -> None:
    request = selection.request
    rows: dict[tuple[str, str, str], list[str]] = {}
    for cell in selection.share:
        rows.setdefault((cell.config, cell.platform, cell.defence), []).append(cell.workload)
    table = Table("Configuration", "Platform", "Defence", "Workloads", "Trials", box=None)
    for names, workloads in rows.items():
        table.add_row(*names, ", ".join(dict.fromkeys(workloads)), str(len(workloads) * request.trials))
    console = Console(markup=False, highlight=False)
    console.print(table)
    for key, values in selection.parameters.items():
        if len(values) > 1:
            console.print(f"Sweep: {key} = {', '.join(map(str, values))}")
    for skipped in selection.skipped:
        console.print(f"Skipped: {skipped.config}, {skipped.workload}: {skipped.reason}")
    for line in dict.fromkeys(_rule_lines(plan) if plan else ()):
        console.print(line, soft_wrap=True)

    as_root = bool(root.reasons(selection))
    known = kvm.known(as_root) if request.accelerator == "auto" else request.accelerator
    native, emulated = (Duration(selection, emulated).total() for emulated in (False, True))
    if known == "kvm" or native == emulated:
        duration = clock(native)
    else:
        duration = (
            f"{clock(emulated)}, with emulated VMs"
            if known
            else f"{clock(native)}, or {clock(emulated)} if KVM fails"
        )
    windows = f"{len(selection.share) * request.trials} trials of {request.duration} s"
    console.print(f"\n{windows}, each after {request.warmup} s of warm-up: about {duration}.", soft_wrap=True)
