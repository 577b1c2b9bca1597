"""The rules of a run. The sniffer reads every rules file, so all defences get the same clean text."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as memoised
from pathlib import Path

from tollgate import cache
from tollgate.entries.definitions import Flow, Topology
from tollgate.errors import TollgateError, UsageError, tail
from tollgate_analysis.records import RuleCounts

MARKER_SID = 4_000_000_000


@dataclass(frozen=True)
class Rule:
    sid: int
    text: str
    enforced: bool
    applies: list[bool]  # for each of the Rulebook's flows


@dataclass(frozen=True)
class Ruleset:
    """A rules file as one defence sees it."""

    rules: list[Rule]
    skipped: int
    flows: tuple[Flow, ...]

    def text(self, marker: str) -> str:
        taken = {rule.sid for rule in self.rules}
        sid = next(sid for sid in range(MARKER_SID, MARKER_SID + len(taken) + 1) if sid not in taken)
        proof = f'drop tcp any any -> any any (msg:"Tollgate proof"; content:"{marker}"; sid:{sid}; rev:1;)'
        return "\n".join([*(rule.text for rule in self.rules), proof, ""])

    def counts(self, flows: Sequence[Flow]) -> RuleCounts:
        columns = [self.flows.index(flow) for flow in flows]
        return RuleCounts(
            loaded=len(self.rules),
            skipped=self.skipped,
            applicable=sum(any(rule.applies[column] for column in columns) for rule in self.rules),
            digest=cache.digest(sorted(rule.text for rule in self.rules))[:16],
        )


@dataclass(frozen=True)
class Rulebook:
    sniffer: tuple[str, ...]  # its command, with the variables and flows
    flows: tuple[Flow, ...]

    @staticmethod
    def of(sniffer: Sequence[str], topology: Topology, flows: Sequence[Flow]) -> "Rulebook":
        ends = (
            f"{topology.links['client']['security'].address},{topology.links['server']['security'].address}"
        )
        command = list(sniffer)
        for name, value in topology.variables.items():
            command += ["--var", f"{name}={value}"]
        for flow in flows:
            command += ["--flow", f"{flow.protocol},{ends},{flow.port}"]
        return Rulebook(tuple(command), tuple(flows))

    def ruleset(self, file: Path, engines: Sequence[str]) -> Ruleset:
        """The rules that all of these engines enforce. The engine "all" takes every rule."""
        rules = _check(self.sniffer, file, "sniffer")
        verdicts = [_check(self.sniffer, file, engine) for engine in engines if engine != "all"]
        kept = [
            rule
            for rule, *seen in zip(rules, *verdicts, strict=True)
            if all(other.enforced for other in seen)
        ]
        return Ruleset(kept, len(rules) - len(kept), self.flows)


@memoised
def _check(sniffer: tuple[str, ...], file: Path, engine: str) -> list[Rule]:
    command = [*sniffer, "--rules", str(file), "--engine", engine, "--check", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, errors="surrogateescape")
    if done.returncode == UsageError.status:
        raise UsageError(done.stderr.strip().removeprefix("error: "))
    if done.returncode:
        raise TollgateError(f"the sniffer could not check {file}:{tail(done.stderr)}")
    records = (json.loads(line) for line in done.stdout.split("\n") if line)
    return [Rule(rule["sid"], rule["text"], rule["enforced"], rule.get("applies", [])) for rule in records]
