"""Asks Nix for the catalogue."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from tollgate.catalogue import nix, params, validation
from tollgate.errors import UsageError, unknown
from tollgate.host import features
from tollgate.model.definitions import Defence, Definitions, File, Param, Runnable, Workload

Context = Mapping[str, object]
Query = tuple[str, Context]  # an entry's name, and what its fields are called with
R = TypeVar("R", bound=Runnable)


def _check(known: Definitions) -> None:
    """Refuses unknown needs and bad defaults, which the schema cannot see."""
    groups: dict[str, Mapping[str, Runnable]] = {"defences": known.defences, "workloads": known.workloads}
    for kind, group in groups.items():
        for name, entry in group.items():
            for need in set(entry.needs) - features.FEATURES.keys():
                raise UsageError(
                    f"{entry.origin}: {kind}.{name}.needs: {unknown('need', need, features.FEATURES)}"
                )
            _check_defaults(name, entry)


def _check_defaults(name: str, entry: Runnable) -> None:
    for key, param in entry.params.items():
        try:
            # A file may be absent until a run uses it.
            if params.kind(param) != "file":
                params.default(f"{name}.{key}", param, paper=False)
        except UsageError as error:
            raise UsageError(f"{entry.origin}: {error}") from None


@dataclass(frozen=True)
class Catalogue:
    extensions: tuple[Path, ...] = ()
    read: set[Path] = field(default_factory=set, compare=False)  # the extensions, and what they import
    named: set[Path] = field(default_factory=set, compare=False)  # the paths in the entries resolved so far

    @cached_property
    def all(self) -> Definitions:
        """Every entry, with its default parameters."""
        try:
            text = self._ask()
        except UsageError:
            # A default of the wrong type can make an entry's function fail. Then report the default.
            for name, answer in json.loads(self._ask(paramsOnly=True)).items():
                with suppress(ValidationError):
                    _check_defaults(name, Runnable.model_validate_json(json.dumps(answer)))
            raise
        try:
            known = Definitions.model_validate_json(text)
        except ValidationError as error:
            kind, name, *_ = (*error.errors()[0]["loc"], "")
            origin = json.loads(text)[kind].get(name, {}).get("origin", "")
            raise validation.of_fields(error, Definitions, origin) from None
        _check(known)
        return known

    @cached_property
    def params(self) -> dict[str, dict[str, Param]]:
        """The parameters of everything that --set can name."""
        groups = (self.all.settings, self.all.defences, self.all.workloads)
        return {name: entry.params for group in groups for name, entry in group.items()}

    def defences(self, queries: Sequence[Query]) -> list[Defence]:
        return self._resolve("defences", Defence, queries)

    def workloads(self, queries: Sequence[Query]) -> list[Workload]:
        return self._resolve("workloads", Workload, queries)

    def _resolve(self, kind: str, model: type[R], queries: Sequence[Query]) -> list[R]:
        """One call to Nix answers all the queries, each distinct one once."""
        keys = [json.dumps({"kind": kind, "name": name, "context": context}) for name, context in queries]
        distinct = {key: json.loads(key) for key in keys}
        answers = json.loads(self._ask(queries=list(distinct.values()))) if distinct else []
        entries = {}
        for (key, query), answer in zip(distinct.items(), answers, strict=True):
            try:
                entry = entries[key] = model.model_validate_json(json.dumps(answer))
            except ValidationError as error:
                where = f"{kind}.{query['name']}"
                raise validation.of_fields(error, model, answer["origin"], where) from None
            values = [*entry.files.values(), *(param.default for param in entry.params.values())]
            values += entry.build.sources if entry.build else []
            self.named.update(value.file for value in values if isinstance(value, File))
        return [entries[key] for key in keys]

    def _ask(self, **more: object) -> str:
        for file in self.extensions:
            if not file.is_file():
                raise UsageError(f"{file}: no such file")
        text, log = nix.evaluate(json.dumps({"extensions": [str(file) for file in self.extensions], **more}))
        self.read.update(nix.files_read(log))
        return text
