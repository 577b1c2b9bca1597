"""A host defence's proof: its two commands, and a check that the workload's own process is confined."""

import re

from tollgate.errors import NodeError, TrialError
from tollgate.measuring.proofs.commands import RefusesCommand
from tollgate.model import conventions
from tollgate_analysis.records import ProofStatus

PID = "@pid@"


class Confines(RefusesCommand):
    """The commands alone would show only that a new process is confined, not the running server."""

    fields = (*RefusesCommand.fields, "process")

    _seen: dict[int, str] | None = None

    def fire(self) -> None:
        """Only reads a file.

        Running the commands would take CPU time from the server, unlike the baseline.
        """
        assert self.spec.process
        server = self.testbed.nodes["server"]
        try:
            self._seen = {
                pid: server.read(self.spec.process.file.replace(PID, str(pid)))
                for pid in server.call("processes.started_in", folder=conventions.folder(self.job.name))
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
            f"{name} is not shown to confine the process of {self.job.name}: {file} {cause}.",
            "; ".join(match[0] for match in found if match),
        )
        super().after()

    def shown(self) -> tuple[ProofStatus, str]:
        return "proven", (
            f"{self.defence.name} refused a forbidden command, and the kernel showed the workload's own "
            "process as confined during the load."
        )
