"""Has each defence load the user's rules and files once, so that a mistake ends the run before any trial."""

import sys
from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import replace

from tollgate.errors import StartError, UsageError, listed, tail
from tollgate.kits.kit import Kit
from tollgate.model import conventions
from tollgate.model.cell import ResolvedCell
from tollgate.model.drivers import Accelerator
from tollgate.model.job import ResolvedDefence
from tollgate.model.plan import Plan
from tollgate.run import boot
from tollgate.testbed import defence, rejections
from tollgate.testbed.namespaces import RunNamespaces
from tollgate.testbed.testbed import Testbed


def _to_check(plan: Plan) -> dict[str, list[tuple[ResolvedCell, ResolvedDefence]]]:
    """By platform, each distinct defence and set of user files. It prefers a platform without VMs."""
    distinct: dict[Hashable, tuple[ResolvedCell, ResolvedDefence]] = {}
    for cell in sorted(plan.share, key=lambda cell: cell.platform_entry.traits.qemu):
        for each in cell.chain:
            if each.custom and (command := each.definition.check):
                distinct.setdefault((*command, *each.files[each.role].items()), (cell, each))
    found: dict[str, list[tuple[ResolvedCell, ResolvedDefence]]] = {}
    for cell, each in distinct.values():
        found.setdefault(cell.platform, []).append((cell, each))
    return found


def _title(cell: ResolvedCell, each: ResolvedDefence) -> str:
    """The defence, with the parameters that tell it from others in a sweep."""
    own = [f"{key}={value}" for key, value in cell.varied if key.startswith(f"{each.name}.")]
    return f"{each.name} ({', '.join(own)})" if own else each.name


def _check(title: str, each: ResolvedDefence, testbed: Testbed) -> None:
    definition = each.definition
    assert definition.check
    setup_alone = {each.role: definition.model_copy(update={"start": None, "queues": None})}
    with ExitStack() as stack:
        try:
            defence.start(replace(each, by_role=setup_alone), testbed, stack)
        except StartError:
            return  # the trials report it, and keep its log
        folder = conventions.folder(each.name)
        output = testbed.nodes[each.role].attempt(definition.check, definition.ready.timeout, folder)
    # A check that was killed, at its time limit or for want of memory, says nothing against the files.
    if output.status is not None and output.status > 0:
        if rejected := rejections.named(each.ruleset, output.text):
            raise UsageError(f"{title} rejects these rules:{listed(rejected, 20)}")
        raise UsageError(f"{title} cannot load your files:{tail(output.text)}")


def run(plan: Plan, kit: Kit, namespaces: RunNamespaces, accelerator: Accelerator | None) -> None:
    for checks in _to_check(plan).values():
        with boot.booted(plan, checks[0][0], kit, namespaces, accelerator) as live:
            for cell, each in checks:
                print(f"Checking your files with {_title(cell, each)}", file=sys.stderr)
                _check(_title(cell, each), each, live.testbed)
