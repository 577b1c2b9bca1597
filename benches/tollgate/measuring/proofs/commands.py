"""A defence's own proof: one command has to succeed and another has to be refused."""

import re
from concurrent.futures import Future
from typing import Any

from tollgate.errors import tail
from tollgate.measuring.proofs.base import Prover
from tollgate.model import conventions
from tollgate.model.definitions import Role
from tollgate.testbed.node import Output
from tollgate_analysis.records import ProofStatus

# What a shell or a wrapper answers for a program that it cannot find.
NOT_FOUND = 127


class RefusesCommand(Prover):
    crosses_links = False
    fields: tuple[str, ...] = ("allowed", "refused")

    _during: list[Future[Any]] | None = None

    def before(self) -> None:
        self._judge("before the load", self._submit())

    def fire(self) -> None:
        self._during = self._submit()

    def after(self) -> None:
        if self._during:
            self._judge("during the load", self._during)
        self._judge("after the load", self._submit())

    def shown(self) -> tuple[ProofStatus, str]:
        summary = f"{self.defence.name}'s own test refused one command and allowed another"
        if self._wrap:
            return "proven", f"{summary}, under the same wrapper as the workload's process."
        return ("proven", f"{summary}.") if self.job.timed.local else self.beside_the_path(summary)

    @property
    def _role(self) -> Role:
        return self.spec.role or self.defence.resolved.role

    @property
    def _wrap(self) -> list[str]:
        """The defence's `wrap`, so that the proof's commands are confined as the server is."""
        return self.defence.resolved.wrap if self._role == "server" and self.spec.wrapped else []

    def _submit(self) -> list[Future[Any]]:
        self._node = self.testbed.nodes[self._role]
        return [
            self._node.submit(
                "processes.run",
                command=[*self._wrap, *command],
                timeout=self.testbed.timeout,
                cwd=conventions.folder(self.defence.name),
            )
            for command in (self.spec.allowed or [], self.spec.refused or [])
        ]

    def _judge(self, when: str, calls: list[Future[Any]]) -> None:
        name = self.defence.name
        allowed, refused = (Output(**self._node.result(call, self.testbed.timeout)) for call in calls)
        self.require(
            f"allowed command succeeds {when}",
            not allowed.fault,
            f"under {name}, the allowed command {allowed.fault} {when}.{tail(allowed.text, 5)}",
        )
        if not refused.fault:
            fault = f"{name} let the refused command succeed {when}."
        elif refused.status in (None, NOT_FOUND):
            fault = f"{name}'s refused command {refused.fault} {when}, which is no refusal."
        elif not re.search(self.spec.refusal or "", f"{refused.text}\n{refused.fault}", re.MULTILINE):
            fault = f"{name}'s refused command {refused.fault} {when}, but without '{self.spec.refusal}'."
        else:
            fault = ""
        self.require(
            f"refused command is refused {when}",
            not fault,
            fault + tail(refused.text, 5),
            refused.fault or "",
        )
