"""The rules of a run. The sniffer reads every rules file, so all defences get the same clean text."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as memoised
from pathlib import Path

from tollgate.errors import TollgateError, UsageError, tail
from tollgate.model.definitions import Flow, Topology
from tollgate.model.ruleset import Rule, Ruleset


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
    return [
        Rule(
            rule["sid"], rule["action"], rule.get("msg", ""), rule["text"], rule["enforced"], rule["applies"]
        )
        for rule in records
    ]
