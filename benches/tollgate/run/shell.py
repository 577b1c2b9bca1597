"""A testbed that stays up while the user looks around in it."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from tollgate.errors import NodeError, TrialError, UsageError
from tollgate.host import lock
from tollgate.interface import terminal
from tollgate.model import conventions
from tollgate.model.cell import Cell
from tollgate.model.conventions import COUNT
from tollgate.model.definitions import Role
from tollgate.planning.selection import Selection
from tollgate.platforms import accelerator
from tollgate.run import boot, session
from tollgate.testbed import defence
from tollgate.testbed.namespaces import RunNamespaces


def _only_cell(selection: Selection) -> Cell:
    references = {other.key for cell in selection.cells for other in (cell.baseline, cell.control) if other}
    cells = [cell for cell in selection.cells if cell.key not in references]
    if len(cells) != 1:
        raise UsageError(
            "a shell opens in one testbed: name one configuration, and one value for each --set."
        )
    return cells[0]


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def enter(selection: Selection, role: Role, command: Sequence[str], serve: bool) -> int:
    """Returns the exit status of the shell or the command."""
    key = _only_cell(selection).key
    built, plan = session.prepare(selection)
    cell = next(cell for cell in plan.cells if cell.key == key)
    with ExitStack() as stack:
        namespaces = RunNamespaces(stack, plan.root_reasons)
        # What is done in the shell would disturb a run's figures.
        stack.enter_context(lock.held())
        chosen = accelerator.choose(plan, built, namespaces)
        live = stack.enter_context(boot.booted(plan, cell, built, namespaces, chosen))
        testbed = live.testbed
        chain = cell.chain
        live.links.apply(cell.link, bridged=False)
        try:
            for each in chain:
                defence.start(each, testbed, stack)
            if serve:
                job = cell.job
                wrap = [word for each in chain for word in each.wrap]
                stack.enter_context(live.servers.serving(job, wrap))
                _say(f"{job.name}'s client: {shlex.join(job.timed.client).replace(COUNT, '10000')}")
        except TrialError as error:
            # Open a shell even though the defence failed, so that the user can find out why. Do not run a
            # command, which would seem to have run with the defence.
            if command or isinstance(error, NodeError):
                raise
            _say(f"warning: {cell.config} has not fully started: {error}")
        if not command:
            _say(
                f"The {role} role of {cell.config}. The client is {testbed.address('client')} and the server "
                f"{testbed.address('server')}.\nLogs and files are under {conventions.folder('')}. "
                "The testbed ends with this shell."
            )
        folder = conventions.folder(chain[0].name if role in chain[0].by_role else "")
        prompt = {"PS1": f"{cell.config} {role}:\\w# "}
        return terminal.attach(testbed.nodes[role], command or ["bash", "--norc"], folder, prompt)
