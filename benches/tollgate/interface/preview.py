"""Shows a plan without running it."""

from rich.console import Console
from rich.table import Table

from tollgate.host import kvm
from tollgate.planning import root
from tollgate.planning.estimate import Duration, clock
from tollgate.planning.selection import Selection


def show(selection: Selection) -> None:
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
