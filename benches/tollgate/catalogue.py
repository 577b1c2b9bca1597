"""Asks Nix for the catalogue."""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from tollgate import tree
from tollgate.definitions import Defence, Definitions, Param, Runnable, Workload
from tollgate.errors import TollgateError, UsageError

Context = Mapping[str, object]
R = TypeVar("R", bound=Runnable)


@dataclass(frozen=True)
class Catalogue:
    extensions: tuple[Path, ...] = ()

    @cached_property
    def all(self) -> Definitions:
        """Every entry, with its default parameters."""
        text = _evaluate(self._request())
        try:
            return Definitions.model_validate_json(text)
        except ValidationError as error:
            kind, name, *_ = (*error.errors()[0]["loc"], "")
            origin = json.loads(text)[kind].get(name, {}).get("origin", "")
            raise _invalid(error, origin, "") from None

    @property
    def params(self) -> dict[str, dict[str, Param]]:
        """The parameters of everything that --set can name."""
        groups = (self.all.settings, self.all.defences, self.all.workloads)
        return {name: entry.params for group in groups for name, entry in group.items()}

    def defence(self, name: str, context: Context) -> Defence:
        return self._resolve(Defence, "defences", name, context)

    def workload(self, name: str, context: Context) -> Workload:
        return self._resolve(Workload, "workloads", name, context)

    def _resolve(self, model: type[R], kind: str, name: str, context: Context) -> R:
        text = _evaluate(self._request(query={"kind": kind, "name": name, "context": context}))
        try:
            return TypeAdapter(model).validate_json(text)
        except ValidationError as error:
            raise _invalid(error, json.loads(text)["origin"], f"{kind}.{name}.") from None

    def _request(self, **more: object) -> str:
        for file in self.extensions:
            if not file.is_file():
                raise UsageError(f"{file}: no such file")
        return json.dumps({"extensions": [str(file) for file in self.extensions], **more}, sort_keys=True)


@cache
def _evaluate(request: str) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write(request)
        file.flush()
        command = ["nix-instantiate", "--store", "dummy://", "--eval", "--strict", "--json", "--show-trace"]
        command += [str(tree.ROOT / "hosts/catalogue/resolve.nix"), "--argstr", "request", file.name]
        try:
            done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        except FileNotFoundError:
            raise TollgateError(
                "nix-instantiate is missing, and it reads the catalogue. Install Nix or the package nix-bin."
            ) from None
    if done.returncode:
        raise UsageError(without_trace(done.stderr))
    return done.stdout


def without_trace(stderr: str) -> str:
    """Nix's message, its position and the field that was being read."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", stderr)
    # Newer versions print the trace first and the message last; older ones start with the message.
    message, _, rest = text.rpartition("error:")[2].strip().partition("\n")
    position = re.match(r"\s*at (/.*:\d+:\d+):", rest)
    field = re.search(r"tollgate: (.*)", text)
    where: Sequence[str] = [match[1] for match in (field, position) if match]
    return "\n  ".join([*where, message]) if where else message


def _invalid(error: ValidationError, origin: str, prefix: str) -> UsageError:
    causes = {"extra_forbidden": "there is no such field", "missing": "this field is missing"}
    lines: dict[str, str] = {}
    for problem in error.errors():
        field = prefix + ".".join(str(part) for part in problem["loc"])
        lines.setdefault(field, causes.get(problem["type"], problem["msg"].removeprefix("Value error, ")))
    return UsageError(f"{origin}:" + "".join(f"\n  {field}: {lines[field]}" for field in list(lines)[:4]))
