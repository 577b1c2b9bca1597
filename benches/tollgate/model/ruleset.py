"""The rules that one defence enforces."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tollgate import cache
from tollgate.model.definitions import Flow
from tollgate_analysis.records import RuleCounts

MARKER_SID = 4_000_000_000


@dataclass(frozen=True, slots=True)
class Place:
    """A line of one of the user's files. The path of an archive's member continues that of the archive."""

    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Rule:
    gid: int
    sid: int  # 0 if it has none
    rev: int
    action: str  # in lower case
    message: str
    words: frozenset[str]  # the protocols and keywords that it names
    text: str  # on one line
    place: Place
    applies: Sequence[bool] = ()  # for each of its Ruleset's flows

    @property
    def blocks(self) -> bool:
        return self.action.startswith(("drop", "reject"))


@dataclass(frozen=True)
class Ruleset:
    """The user's rules, or the generated ones, as one defence sees them."""

    rules: list[Rule]
    skipped: int
    flows: tuple[Flow, ...]
    thresholds: Sequence[str] = ()  # the lines of its threshold file
    variables: Mapping[str, str] = field(default_factory=dict)  # those in use that the user has changed

    @cached_property
    def words(self) -> list[str]:
        return sorted({word for words in {rule.words for rule in self.rules} for word in words})

    @cached_property
    def marker_sids(self) -> dict[str, int]:
        """By protocol, the sids of the proof's own rules."""
        taken = {rule.sid for rule in self.rules}
        free = (sid for sid in itertools.count(MARKER_SID) if sid not in taken)
        return {protocol: next(free) for protocol in ("tcp", "udp")}

    def _marker_rules(self, marker: str) -> Iterator[str]:
        # A threshold line may cover a whole gid, so the proof's rules then take one that no rule has.
        taken = {rule.gid for rule in self.rules} if self.thresholds else set()
        gid = next(gid for gid in itertools.count(1) if gid not in taken)
        for protocol, sid in self.marker_sids.items():
            identity = f"sid:{sid};" if gid == 1 else f"gid:{gid}; sid:{sid};"
            options = f'msg:"Tollgate proof"; content:"{marker}"; {identity} rev:1;'
            yield f"drop {protocol} any any -> any any ({options})"

    def text(self, marker: str) -> str:
        """The defence's rules file. Line N holds the Nth of `rules`."""
        return "\n".join([*(rule.text for rule in self.rules), *self._marker_rules(marker), ""])

    @cached_property
    def _digest(self) -> str:
        settings = [*self.thresholds, *(f"{name}={value}" for name, value in sorted(self.variables.items()))]
        return cache.digest(sorted(rule.text for rule in self.rules) + settings)[:16]

    def counts(self, flows: Sequence[Flow]) -> RuleCounts:
        columns = [self.flows.index(flow) for flow in flows]
        return RuleCounts(
            loaded=len(self.rules),
            skipped=self.skipped,
            applicable=sum(any(rule.applies[column] for column in columns) for rule in self.rules),
            digest=self._digest,
            blocking=sum(rule.blocks for rule in self.rules),
            alerting=sum(rule.action == "alert" for rule in self.rules),
        )
