"""Asks the sniffer which rules its engines enforce, and which flows each rule can fire on."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tollgate import cache
from tollgate.errors import TollgateError, tail
from tollgate.model.definitions import Flow, Topology
from tollgate.model.ruleset import Rule


@dataclass(frozen=True, slots=True)
class Verdict:
    reason: str | None  # why the engine does not enforce the rule
    broken: bool  # the sniffer considers the rule invalid
    applies: Sequence[bool]


@dataclass(frozen=True)
class Sniffer:
    command: Sequence[str]
    topology: Topology
    flows: tuple[Flow, ...]

    def check(self, rules: Sequence[Rule], variables: Mapping[str, str], engine: str) -> list[Verdict]:
        links = self.topology.links
        ends = f"{links['client']['security'].address},{links['server']['security'].address}"
        command = [*self.command, "--engine", engine, "--check", "--json", "--keep-going"]
        command += (f"--var={name}={value}" for name, value in variables.items())
        command += (f"--flow={flow.protocol},{ends},{flow.port}" for flow in self.flows)
        with cache.scratch() as folder:
            (file := folder / "rules").write_bytes("".join(f"{rule.text}\n" for rule in rules).encode())
            done = subprocess.run([*command, "--rules", file], capture_output=True)
        records = map(json.loads, done.stdout.splitlines())
        if done.returncode or done.stdout.count(b"\n") != len(rules):
            raise TollgateError(f"the sniffer could not check the rules:{tail(done.stderr.decode())}")
        return [Verdict(record["reason"], record["broken"], record["applies"]) for record in records]
