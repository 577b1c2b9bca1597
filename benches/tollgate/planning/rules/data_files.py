"""The datasets, hash lists and Lua scripts that rules name, which travel with them to the defence."""

import codecs
import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tollgate.errors import UsageError
from tollgate.model.ruleset import Rule
from tollgate.planning.rules import syntax

_IN_SET = re.compile(r",\s*(?P<verb>load|state) +(?P<name>[^,]*[^,\s])")
_WHOLE_VALUE = re.compile(r':[\s!"]*(?P<name>[^"]*[^"\s])')
# By keyword, where an option has its file's name.
_NAMES = {
    "dataset": _IN_SET,
    "datarep": _IN_SET,
    "filemd5": _WHOLE_VALUE,
    "filesha1": _WHOLE_VALUE,
    "filesha256": _WHOLE_VALUE,
    "lua": _WHOLE_VALUE,
    "luaxform": re.compile(r':[\s"]*(?P<name>[^,"]*[^,"\s])'),
}


def _reference(option: str) -> re.Match[str] | None:
    pattern = _NAMES.get(syntax.keyword(option)[0])
    return pattern.search(option) if pattern else None


def names(rule: Rule) -> list[str]:
    if rule.words.isdisjoint(_NAMES):
        return []
    return [found["name"] for option in syntax.split(rule.text)[1] if (found := _reference(option))]


def place(name: str, data: bytes, files: dict[str, bytes]) -> str:
    """Adds a file to those for the defence's folder, and returns its name there, which holds its hash."""
    data = data.removeprefix(codecs.BOM_UTF8)
    plain = re.sub(r"[^A-Za-z0-9._-]|\.(?=\.)", "_", Path(name).name)
    files[placed := f"data/{hashlib.sha256(data).hexdigest()[:12]}-{plain}"] = data
    return placed


class DataFiles:
    """Collects the files of one defence's rules."""

    def __init__(self, find: Callable[[Rule, str], bytes | None]) -> None:
        self.files: dict[str, bytes] = {}
        self._find = find
        self._placed: dict[tuple[Path, str], str] = {}

    def attach(self, rule: Rule) -> Rule:
        """The rule, with the names that its files have in the defence's folder."""
        if not names(rule):
            return rule
        header, options = syntax.split(rule.text)
        return replace(rule, text=syntax.join(header, [self._rename(rule, option) for option in options]))

    def _rename(self, rule: Rule, option: str) -> str:
        if not (found := _reference(option)):
            return option
        name = found["name"]
        if (key := (rule.place.file, name)) not in self._placed:
            data = self._find(rule, name)
            # Suricata starts a state file that is absent, and may skip a rule that has `requires`.
            if data is None and found.groupdict().get("verb") != "state" and "requires" not in rule.words:
                raise UsageError(
                    f"{rule.place}: the rule needs {name}, which is not in its folder. "
                    "Put it there, or name it with one more --rules."
                )
            self._placed[key] = place(name, data or b"", self.files)
        return option[: found.start("name")] + self._placed[key] + option[found.end("name") :]
