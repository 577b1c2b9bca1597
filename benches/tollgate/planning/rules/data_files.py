"""The datasets, hash lists and Lua scripts that rules name. They are copied to the defence with the rules."""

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
_SAVE_ELSEWHERE = re.compile(r"(,\s*save +)([^,/]*/[^,]*)")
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


def _safe_name(name: str, distinct: bytes) -> str:
    plain = re.sub(r"[^A-Za-z0-9._-]|\.(?=\.)", "_", Path(name).name)
    return f"{hashlib.sha256(distinct).hexdigest()[:12]}-{plain}"


def place(name: str, data: bytes, files: dict[str, bytes]) -> str:
    """Adds a file to those for the defence's folder, and returns its name there, which holds its hash."""
    data = data.removeprefix(codecs.BOM_UTF8)
    files[placed := f"data/{_safe_name(name, data)}"] = data
    return placed


def _saving_here(option: str) -> str:
    """A dataset is saved in the defence's folder, and not at a path of the machine that it came from."""
    if syntax.keyword(option)[0] != "dataset":
        return option
    return _SAVE_ELSEWHERE.sub(lambda found: found[1] + _safe_name(found[2], found[2].encode()), option)


class DataFiles:
    """Collects the files of one defence's rules."""

    def __init__(self, find: Callable[[Rule, str], bytes | None]) -> None:
        self.files: dict[str, bytes] = {}
        self._find = find
        self._placed: dict[tuple[Path, str], str] = {}

    def attach(self, rule: Rule) -> Rule:
        """The rule, with the names that its files have in the defence's folder."""
        if rule.words.isdisjoint(_NAMES):
            return rule
        header, options = syntax.split(rule.text)
        renamed = [_saving_here(self._rename(rule, option)) for option in options]
        return rule if renamed == options else replace(rule, text=syntax.join(header, renamed))

    def _rename(self, rule: Rule, option: str) -> str:
        if not (found := _reference(option)):
            return option
        name = found["name"]
        if (key := (rule.place.file, name)) not in self._placed:
            data = self._find(rule, name)
            # A `state` file may be absent, since Suricata creates it.
            if data is None and found.groupdict().get("verb") != "state":
                if "requires" in rule.words:
                    return option  # Suricata either skips the rule, or reports the missing file itself
                raise UsageError(
                    f"{rule.place}: the rule needs {name}, which is not in its folder. "
                    "Put it there, or name it with one more --rules."
                )
            self._placed[key] = place(name, data or b"", self.files)
        return option[: found.start("name")] + self._placed[key] + option[found.end("name") :]
