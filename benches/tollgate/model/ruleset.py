"""The rules that one defence enforces."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tollgate import cache
from tollgate.model.definitions import Flow
from tollgate_analysis.records import RuleCounts

MARKER_SID = 4_000_000_000


@dataclass(frozen=True)
class Rule:
    sid: int
    action: str  # in lower case
    message: str
    text: str
    enforced: bool
    applies: list[bool]  # for each of its Ruleset's flows

    @property
    def blocks(self) -> bool:
        return self.action.startswith(("drop", "reject"))


@dataclass(frozen=True)
class Ruleset:
    """A rules file as one defence sees it."""

    rules: list[Rule]
    skipped: int
    flows: tuple[Flow, ...]

    @cached_property
    def marker_sids(self) -> dict[str, int]:
        """By protocol, the sids of the proof's own rules."""
        taken = {rule.sid for rule in self.rules}
        free = (sid for sid in itertools.count(MARKER_SID) if sid not in taken)
        return {protocol: next(free) for protocol in ("tcp", "udp")}

    def text(self, marker: str) -> str:
        proof = (
            f'drop {protocol} any any -> any any (msg:"Tollgate proof"; content:"{marker}"; sid:{sid}; rev:1;)'
            for protocol, sid in self.marker_sids.items()
        )
        return "\n".join([*(rule.text for rule in self.rules), *proof, ""])

    def counts(self, flows: Sequence[Flow]) -> RuleCounts:
        columns = [self.flows.index(flow) for flow in flows]
        return RuleCounts(
            loaded=len(self.rules),
            skipped=self.skipped,
            applicable=sum(any(rule.applies[column] for column in columns) for rule in self.rules),
            digest=cache.digest(sorted(rule.text for rule in self.rules))[:16],
            blocking=sum(rule.blocks for rule in self.rules),
            alerting=sum(rule.action == "alert" for rule in self.rules),
        )
