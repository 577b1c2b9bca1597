"""The lines of Suricata's threshold.config, which change when rules alert."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tollgate.errors import UsageError
from tollgate.model.ruleset import Place, Rule
from tollgate.planning.rules import syntax

_TRACK = "track (by_src|by_dst|by_both|by_rule|by_flow), count [0-9]+, seconds [0-9]+"
_THRESHOLD = (f"type (limit|threshold|both), {_TRACK}", ", type limit, track by_src, count 1, seconds 60")
# By kind: the pattern of what follows the sid, and an example of it.
_FORMS = {
    "threshold": _THRESHOLD,
    "event_filter": _THRESHOLD,
    "suppress": (r"(track by_(src|dst|either), ip [\w\[\],$.:/ ]+)?", ", track by_src, ip 10.0.0.0/8"),
    "rate_filter": (
        f"{_TRACK}, new_action (alert|drop|pass|log|sdrop|reject), timeout [0-9]+",
        ", track by_src, count 100, seconds 1, new_action drop, timeout 10",
    ),
}
_KIND = re.compile(rf"({'|'.join(_FORMS)})\s")
_LINE = re.compile(r"\w+ gen_id ?([0-9]{1,10}), sig_id ?([0-9]{1,10})(?:, (.+))?")
_LIMITS = ("threshold", "detection_filter")


@dataclass(frozen=True)
class Threshold:
    kind: str
    gid: int  # 0: every gid
    sid: int  # 0: every rule of the gid
    arguments: str
    place: Place

    @property
    def has_keyword(self) -> bool:
        """Whether a keyword in the rule has the same effect."""
        return self.kind in ("threshold", "event_filter") or not self.arguments


def is_line(text: str) -> bool:
    return bool(_KIND.match(text))


def parse(place: Place, text: str) -> Threshold:
    plain = ", ".join(" ".join(part.split()) for part in text.partition("#")[0].split(","))
    kind = text.split()[0]
    pattern, example = _FORMS[kind]
    if not (found := _LINE.fullmatch(plain)) or not re.fullmatch(pattern, found[3] or ""):
        raise UsageError(f"{place}: write this line like: {kind} gen_id 1, sig_id 1000001{example}")
    gid, sid = int(found[1]), int(found[2])
    if sid and not gid:
        raise UsageError(f"{place}: gen_id 0 stands for every rule, so it goes only with sig_id 0.")
    return Threshold(kind, gid, sid, found[3] or "", place)


def _rewrite(rule: Rule, line: Threshold) -> Rule:
    header, options = syntax.split(rule.text)
    others = [option for option in options if syntax.keyword(option)[0] not in _LIMITS]
    if line.kind == "suppress":
        options, word = [*options, " noalert"], "noalert"
    elif line.sid or others == options:
        options, word = [*others, f" threshold:{line.arguments}"], "threshold"
    else:
        return rule  # a rule's own threshold wins over a line for many rules
    return replace(rule, text=syntax.join(header, options), words=rule.words | {word})


def inline(rules: Sequence[Rule], lines: Sequence[Threshold]) -> list[Rule]:
    """Writes the lines that have a keyword into their rules, so that every defence gets them."""
    rules = list(rules)
    covered = defaultdict(list)
    for index, rule in enumerate(rules if lines else ()):
        for key in {(rule.gid, rule.sid), (rule.gid, 0), (0, 0)}:
            covered[key].append(index)
    for line in lines:
        if line.has_keyword:
            for index in covered[line.gid, line.sid]:
                rules[index] = _rewrite(rules[index], line)
    return rules


def remaining(rules: Sequence[Rule], lines: Sequence[Threshold]) -> list[tuple[Place, str]]:
    """The lines that no keyword can replace, narrowed to these rules so that none applies to the proof's."""
    gids = sorted({rule.gid for rule in rules})
    known = {(rule.gid, rule.sid) for rule in rules} | {(gid, 0) for gid in gids}
    return [
        (line.place, f"{line.kind} gen_id {gid}, sig_id {line.sid}, {line.arguments}")
        for line in lines
        if not line.has_keyword
        for gid in ([line.gid] if line.gid else gids)
        if (gid, line.sid) in known
    ]
