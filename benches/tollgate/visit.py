"""A testbed that stays up while the user looks around in it."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from tollgate import session
from tollgate.entries.definitions import Role
from tollgate.errors import NodeError, TrialError, UsageError
from tollgate.interface import terminal
from tollgate.measuring.load import COUNT
from tollgate.planning.cell import Cell
from tollgate.planning.plan import Plan
from tollgate.rig import bench, defence, privilege, service, turns
from tollgate.rig.enclosure import Enclosure


def only_cell(plan: Plan) -> Cell:
    references = {other.key for cell in plan.cells for other in (cell.baseline, cell.control) if other}
    cells = [cell for cell in plan.cells if cell.key not in references]
    if len(cells) != 1:
        raise UsageError(
            "a shell opens in one testbed: name one configuration, and one value for each --set."
        )
    return cells[0]


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def enter(plan: Plan, cell: Cell, role: Role, command: Sequence[str], serve: bool) -> int:
    """Returns the exit status of the shell or the command."""
    built, resolver = session.prepare(plan)
    with ExitStack() as stack:
        enclosure = Enclosure(stack, privilege.reasons(plan))
        # What is done in the shell would disturb a run's figures.
        stack.enter_context(turns.turn())
        accelerator = session.choose_accelerator(plan, built, enclosure)
        live = stack.enter_context(bench.booted(plan, cell, built, enclosure, accelerator))
        testbed = live.testbed
        chain = resolver.defences(cell, testbed.links)
        live.wiring.apply(cell.link, bridged=False)
        try:
            for each in chain:
                defence.start(each, testbed, stack)
            if serve:
                job = resolver.job(cell, testbed.links)
                wrap = [word for each in chain for word in each.wrap]
                stack.enter_context(live.servers.serving(job, wrap))
                _say(f"{job.name}'s client: {shlex.join(job.timed.client).replace(COUNT, '10000')}")
        except TrialError as error:
            # That is when a shell is needed most. A command, though, would be run on the wrong testbed.
            if command or isinstance(error, NodeError):
                raise
            _say(f"warning: {cell.config} has not fully started: {error}")
        if not command:
            _say(
                f"The {role} role of {cell.config}. The client is {testbed.address('client')} and the server "
                f"{testbed.address('server')}.\nLogs and files are under {service.folder('')}. "
                "The testbed ends with this shell."
            )
        folder = service.folder(chain[0].name if role in chain[0].by_role else "")
        prompt = {"PS1": f"{cell.config} {role}:\\w# "}
        return terminal.attach(testbed.nodes[role], command or ["bash", "--norc"], folder, prompt)
