"""Finds the rules that a defence's log rejects, and names them by the user's files and lines."""

import itertools
import re

from tollgate.model import conventions
from tollgate.model.ruleset import Rule, Ruleset

# Suricata quotes the rule, after a line with the reason. It cuts long messages short, line number and all.
_QUOTED = re.compile(r'error parsing signature "(.*)')
_COMPARED = 1500
_PREFIX = re.compile(r"^(E|Error): [\w-]+: | \[\w+:[\w.-]+:\d+\]$")
# Snort and compilers write FILE:LINE and then the reason.
_NUMBERED = re.compile(rf"{re.escape(conventions.RULES)}:(\d+):? *(.*)")


def _quoted_rule(by_start: dict[str, Rule], quoted: str) -> Rule | None:
    return by_start.get(quoted.rpartition('" from file ')[0][:_COMPARED]) or by_start.get(quoted[:_COMPARED])


def named(ruleset: Ruleset | None, log: str) -> list[str]:
    """One `FILE:LINE: reason` for each rejected rule."""
    rules = ruleset.rules if ruleset else []
    by_start = {rule.text[:_COMPARED]: rule for rule in rules}
    found: dict[object, str] = {}
    for before, line in itertools.pairwise(["", *log.splitlines()]):
        if (quoted := _QUOTED.search(line)) and (rule := _quoted_rule(by_start, quoted[1])):
            explained = before.startswith(("E:", "Error:")) and not _QUOTED.search(before)
            found.setdefault(rule.place, _PREFIX.sub("", before) if explained else "it cannot be parsed")
        elif (numbered := _NUMBERED.search(line)) and 1 <= int(numbered[1]) <= len(rules):
            found.setdefault(rules[int(numbered[1]) - 1].place, numbered[2])
    return [f"{place}: {reason}" for place, reason in found.items()]
