"""A host defence's proof: its two commands, and the kernel's word on the workload's own process."""

import re

from tollgate.errors import NodeError, TrialError
from tollgate.measuring.proofs.commands import Commands
from tollgate.model import conventions

PID = "@pid@"


class Confines(Commands):
    """The commands alone would show only that a new process is confined, and a server is an old one."""

    fields = (*Commands.fields, "process")

    _seen: dict[int, str] | None = None

    def fire(self) -> None:
        """The commands would take the server's CPU from the load, and the baseline runs none."""
        assert self.spec.process
        server = self.testbed.nodes["server"]
        try:
            self._seen = {
                pid: server.read(self.spec.process.file.replace(PID, str(pid)))
                for pid in server.call("processes.started_in", folder=conventions.folder(self.workload))
            }
        except NodeError:
            raise
        except TrialError:
            self._seen = None

    def after(self) -> None:
        assert self.spec.process
        name, file = self.defence.name, self.spec.process.file
        found = [
            re.search(self.spec.process.matches.replace(PID, str(pid)), text, re.MULTILINE)
            for pid, text in (self._seen or {}).items()
        ]
        cause = f"has no '{self.spec.process.matches}'" if found else "could not be read during the load"
        self.require(
            "the workload's own process is confined",
            bool(found) and all(found),
            f"{name} is not shown to confine the process of {self.workload}: {file} {cause}.",
            "; ".join(match[0] for match in found if match),
        )
        super().after()
