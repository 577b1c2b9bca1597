"""Reads a suricata.yaml and the files that it includes into one tree, by the rules of Suricata's loader."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tollgate.errors import UsageError
from tollgate.model.ruleset import Place
from tollgate.planning import input_cache
from tollgate.planning.input_cache import Read

MAX_BYTES = 1_000_000  # with all includes; the stock file has under a tenth of that
MAX_SETTINGS = 100_000  # aliases can multiply a small file
NULLS = ("", "~", "null", "Null", "NULL")
VARIABLE_GROUPS = ("address-groups", "port-groups")

Plain = str | None | list["Plain"] | dict[str, "Plain"]


@dataclass
class Setting:
    """To Suricata every value is text, and a list is a mapping whose keys are 0, 1 and so on."""

    place: Place
    value: str | None = None
    children: dict[str, "Setting"] = field(default_factory=dict)
    is_list: bool = False

    def all(self, path: str) -> Iterator["Setting"]:
        """The settings at a dotted path, in which * stands for any key."""
        key, _, rest = path.partition(".")
        for name, child in list(self.children.items()):
            if key in (name, "*"):
                yield from child.all(rest) if rest else [child]

    def text(self, path: str) -> str | None:
        return next((each.value for each in self.all(path)), None)

    def is_on(self, path: str) -> bool:
        return (self.text(path) or "").lower() in ("1", "yes", "true", "on")

    def remove(self, path: str) -> None:
        parents, _, key = path.rpartition(".")
        for parent in self.all(parents) if parents else [self]:
            parent.children.pop(key, None)

    def plain(self) -> Plain:
        if self.is_list and list(self.children) == [str(index) for index in range(len(self.children))]:
            return [child.plain() for child in self.children.values()]
        return {name: child.plain() for name, child in self.children.items()} or self.value


def locate(config: Path, name: str) -> list[Path]:
    """The files that a name in the YAML may stand for, best first.

    A copy of an appliance's files still has the appliance's absolute paths, so those are tried last.
    """
    named = Path(os.path.normpath(config.parent / name))
    beside = [config.parent / tail for tail in input_cache.tails(name)]
    candidates = [*beside, named] if Path(name).is_absolute() else [named, *beside]
    return [file for file in candidates if os.path.isfile(file)]  # noqa: PTH113 (Path raises if access is denied)


class _Reader:
    def __init__(self, config: Path, read: Read) -> None:
        self._config = config
        self._read = read
        self._open: list[Path] = []
        self._bytes = self._settings = 0

    def load(self, file: Path, into: Setting, key: str = "") -> None:
        self._bytes += len(data := self._read(file))
        if self._bytes > MAX_BYTES:
            raise UsageError(
                f"{file}: the configuration has over {MAX_BYTES / 1e6:g} MB, which is the limit."
            )
        self._open.append(file)
        try:
            for document in yaml.compose_all(data, yaml.CBaseLoader):
                if not key and isinstance(document, yaml.ScalarNode) and document.value:
                    raise UsageError(f"{file} holds text, and no settings of the form `key: value`.")
                self._fill(into, document, key)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            tabbed = b"\t" in b"".join(data.splitlines()[line - 1 : line])
            cause = (
                "YAML allows no tab here. Use spaces." if tabbed else f"{error.problem} {error.context or ''}"
            )
            raise UsageError(f"{file}:{line}: {cause}".strip()) from None
        except yaml.YAMLError as error:
            raise UsageError(f"{file}: {str(error).splitlines()[0]}. Save it as UTF-8 text.") from None
        self._open.pop()

    def _place(self, node: yaml.Node) -> Place:
        return Place(self._open[-1], node.start_mark.line + 1)

    def _refuse_hard_space(self, node: yaml.Node) -> None:
        """Refuses a no-break space, as in text pasted from a web page.

        YAML would read it as part of a key.
        """
        if isinstance(node, yaml.ScalarNode) and not node.style and "\xa0" in node.value:
            raise UsageError(f"{self._place(node)}: there is a no-break space (U+00A0). Use plain spaces.")

    def _include(self, node: yaml.Node, into: Setting, key: str) -> None:
        if not isinstance(node, yaml.ScalarNode):
            raise UsageError(f"{self._place(node)}: include takes a file's name, or a list of names.")
        if node.value in NULLS:
            return
        found = locate(self._config, node.value)
        if not (files := [file for file in found if file not in self._open]):
            fault = "includes itself" if found else f"is missing. Put it into {self._config.parent}"
            raise UsageError(f"{self._place(node)}: {node.value} {fault}.")
        self.load(files[0], into, key)

    def _fill(self, setting: Setting, node: yaml.Node, key: str) -> None:
        self._settings += 1
        if self._settings > MAX_SETTINGS:
            raise UsageError(f"{self._place(node)}: there are over {MAX_SETTINGS:,} settings.")
        self._refuse_hard_space(node)
        if node.tag == "!include":
            self._include(node, setting, key)
        elif isinstance(node, yaml.ScalarNode):
            if node.style or node.value not in NULLS:
                setting.value = node.value
        elif isinstance(node, yaml.SequenceNode):
            setting.is_list = True
            for index, item in enumerate(node.value):
                self._fill(setting.children.setdefault(str(index), Setting(self._place(item))), item, key)
        else:
            for name, value in node.value:
                self._set(setting, key, name, value)

    def _set(self, parent: Setting, parent_key: str, name: yaml.Node, value: yaml.Node) -> None:
        if not isinstance(name, yaml.ScalarNode):
            raise UsageError(f"{self._place(name)}: a key has to be text. Is this an unfilled template?")
        self._refuse_hard_space(name)
        key: str = name.value
        if key == "include":
            for item in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                self._include(item, parent, parent_key)
            return
        # A dotted key changes one setting deep in the tree. A plain one replaces all that was below it.
        if "." in key:
            for part in key.split("."):
                parent = parent.children.setdefault(part, Setting(self._place(name)))
            parent.place = self._place(name)
            self._fill(parent, value, key.rpartition(".")[2])
            return
        if parent_key not in VARIABLE_GROUPS:
            key = key.replace("_", "-")
        parent.children[key] = Setting(self._place(name))
        self._fill(parent.children[key], value, key)


def read(config: Path, read_file: Read) -> Setting:
    root = Setting(Place(config, 1))
    try:
        _Reader(config, read_file).load(config, root)
    except RecursionError:
        raise UsageError(f"{config}: its settings are nested too deeply.") from None
    if root.is_list or not read_file(config).strip():
        raise UsageError(f"{config} holds no settings of the form `key: value`.")
    return root


def dump(root: Setting) -> bytes:
    text = yaml.dump(root.plain(), Dumper=yaml.CSafeDumper, version=(1, 1), sort_keys=False)
    return text.encode()
