"""Names the rule behind each conversation that the player reports as blocked."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from tollgate.measuring.result import TrialResult
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import RuleHit

# The protocol, the client's address and port on the link, the server's port, the cause and the name.
LINE = re.compile(r"^blocked: (tcp|udp) (\S+) (\d+) \((.*?)\) (.*)$", re.MULTILINE)
NOTES = 10
FILE = "blocked.jsonl"


@dataclass(frozen=True)
class Blocked:
    conversation: str  # its addresses and first packet in the capture
    protocol: str
    cause: str
    sids: tuple[int, ...]  # the rules that dropped it; if not `exact`, all that dropped anything
    exact: bool


def attribute(
    lines: Sequence[Sequence[str]], logged: Sequence[Sequence[int]], unlogged: set[int]
) -> list[Blocked]:
    """`logged` has, for each line, the rules that a log names for its flow. `unlogged` are the rules that
    dropped packets in a defence that counts by rule alone."""
    return [
        Blocked(name, protocol, cause, tuple(sorted(set(sids) or unlogged)), exact=bool(sids) or not unlogged)
        for (protocol, _, _, cause, name), sids in zip(lines, logged, strict=True)
    ]


def notes(blocked: Sequence[Blocked], messages: Mapping[int, str]) -> list[str]:
    """One for each rule, those that blocked most first."""
    groups: dict[tuple[tuple[int, ...], bool], list[Blocked]] = defaultdict(list)
    for each in blocked:
        groups[each.sids, each.exact].append(each)
    found = []
    for (sids, exact), group in sorted(groups.items(), key=lambda item: -len(item[1]))[:NOTES]:
        rules = [f'{sid} "{messages[sid]}"' if messages.get(sid) else str(sid) for sid in sids[:3]]
        rules += ["others"] if len(sids) > len(rules) else []
        named = (" and " if exact else " or ").join(rules)
        outcome = (
            f"blocked by rule {named}" if sids else f"failed ({group[0].cause}), and no rule is known for it"
        )
        more = f", and {len(group) - 1:,} more in raw/ as {FILE}" if len(group) > 1 else ""
        found.append(f"{outcome}: {group[0].protocol.upper()} {group[0].conversation}{more}")
    if len(groups) > NOTES:
        found.append(f"more rules blocked conversations; see {FILE} in raw/")
    return found


def store(
    found: TrialResult, output: str, server: str, defences: Sequence[RunningDefence], hits: Sequence[RuleHit]
) -> None:
    if not (lines := LINE.findall(output)):
        return
    dropping = {hit.sid: hit.message for hit in hits if hit.drops}
    flows = [(protocol, client, f"{server}:{port}") for protocol, client, port, _, _ in lines]
    logged: list[list[int]] = [[] for _ in lines]
    unlogged: set[int] = set()
    for defence in defences:
        if (by_flow := defence.counters.drops_by_flow(flows)) is None:
            unlogged |= {
                rule.sid for rule in defence.counters.by_rule() or () if rule.drops
            } & dropping.keys()
            continue
        for sids, more in zip(logged, by_flow, strict=True):
            sids += [sid for sid in more if sid in dropping]
    blocked = attribute(lines, logged, unlogged)
    found.notes += notes(blocked, dropping)
    found.raw[FILE] = "".join(json.dumps(asdict(each)) + "\n" for each in blocked)
