"""Reads a running defence's counters, and its alerts and drops by rule."""

import re
import time
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, TypeAdapter, ValidationError

from tollgate.errors import TrialError
from tollgate.model import conventions
from tollgate.model.definitions import CounterSource, Reader
from tollgate.model.job import ResolvedDefence
from tollgate.testbed import readers
from tollgate.testbed.testbed import Testbed

LOG_TIMEOUT = 600  # a long window under a noisy rule leaves gigabytes to read


class UnreadableCounter(TrialError):
    pass


class RuleCount(BaseModel):
    """What a defence reports of one rule."""

    sid: int
    message: str = ""
    alerts: int = 0  # all matches, also those that dropped the packet
    drops: int = 0


def rise(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float]:
    return {name: count - before.get(name, 0) for name, count in after.items()}


class Counters:
    def __init__(self, defence: ResolvedDefence, testbed: Testbed) -> None:
        self._name = defence.name
        self._definition = defence.definition
        self._node = testbed.nodes[defence.role]
        self._timeout = testbed.timeout
        self._published: dict[str, float] = {}

    def reset_logs(self) -> None:
        for source in self._definition.counters:
            if source.log:
                self._node.call("logs.reset", path=source.log)

    def declares(self, counter: str) -> bool:
        return any(counter in source.read for source in self._definition.counters)

    def _text(self, source: CounterSource) -> str:
        if source.command:
            return self._node.run(*source.command, cwd=conventions.folder(self._name))
        if source.socket:
            return str(
                self._node.call("files.ask", path=source.socket, send=source.send, timeout=self._timeout)
            )
        return self._node.read(str(source.file))

    def _follow(self, source: CounterSource) -> dict[str, object]:
        patterns = {name: reader.count for name, reader in source.read.items()}
        rule = source.rules and source.rules.regex
        call = self._node.submit("logs.follow", path=source.log, patterns=patterns, rule=rule)
        return dict(self._node.result(call, LOG_TIMEOUT))

    def _values(self, source: CounterSource, wanted: Mapping[str, Reader]) -> dict[str, float]:
        patterns = {name: reader.count for name, reader in wanted.items()}
        # A file whose lines are only counted may be large, so the agent counts them.
        if source.log or (source.file and all(patterns.values())):
            counts = (
                self._follow(source)["counts"]
                if source.log
                else self._node.call("logs.count", path=source.file, patterns=patterns)
            )
            assert isinstance(counts, dict)
            return {name: counts[name] * reader.scale / reader.per for name, reader in wanted.items()}
        text, values = self._text(source), {}
        for name, reader in wanted.items():
            try:
                values[name] = readers.number(reader, text)
            except readers.Unreadable as error:
                raise UnreadableCounter(f"{self._name}'s counter {name} cannot be read: {error}.") from None
        return values

    def read(self, *names: str) -> dict[str, float]:
        """The named counters, or all."""
        values: dict[str, float] = {}
        for source in self._definition.counters:
            if wanted := {name: reader for name, reader in source.read.items() if not names or name in names}:
                values |= self._values(source, wanted)
        return values

    def by_rule(self) -> list[RuleCount] | None:
        """Totals since the start, or None if the defence cannot tell."""
        if not (sources := [source for source in self._definition.counters if source.rules]):
            return None
        counts = []
        for source in sources:
            assert source.rules
            if source.log:
                found = self._follow(source)["rules"]
            else:
                found = readers.find(Reader(json=source.rules.json_), self._text(source))
            try:
                counts += TypeAdapter(list[RuleCount]).validate_python(found)
            except ValidationError:
                raise UnreadableCounter(
                    f"{self._name}'s counts by rule are no list of objects with sid, alerts and drops."
                ) from None
        return counts

    def drops_by_flow(self, flows: Sequence[Sequence[str]]) -> list[list[int]] | None:
        """The sids that dropped each flow (protocol and both ends), or None if the defence logs no flows."""
        for source in self._definition.counters:
            if source.rules and "source" in re.compile(source.rules.regex or "").groupindex:
                return list(self._node.call("logs.drops", path=source.log, flows=flows))
        return None

    def published_rise(self, moved: float) -> dict[str, float]:
        """For counters that are published late: their rise since the last call, once they are current.

        Each thread publishes on its own, so it also waits for the bytes that the workload `moved`.
        """
        lag = self._definition.lag
        assert lag
        deadline = time.monotonic() + self._timeout
        goal = self.read(lag.reaches)[lag.reaches]
        while True:
            overdue = time.monotonic() > deadline
            try:
                if (values := self.read())[lag.until] >= goal:
                    counted = rise(self._published, values)
                    if overdue or "missed" in counted or counted.get("bytes", moved) >= moved:
                        self._published = values
                        return counted
            except UnreadableCounter:
                if overdue:
                    raise
            if overdue:
                raise TrialError(f"{self._name}'s counters did not catch up with its traffic.")
            time.sleep(0.1)
