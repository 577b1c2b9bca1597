"""Asks Nix for the catalogue."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

from pydantic import ValidationError

from tollgate.entries import mistakes, nix, params
from tollgate.entries.definitions import Defence, Definitions, File, Param, Runnable, Workload
from tollgate.errors import UsageError, unknown
from tollgate.planning import features

Context = Mapping[str, object]
MODELS: dict[str, type[Runnable]] = {"defences": Defence, "workloads": Workload}


def _check(known: Definitions) -> None:
    """What the shape of an entry alone does not show."""
    groups: dict[str, Mapping[str, Runnable]] = {"defences": known.defences, "workloads": known.workloads}
    for kind, group in groups.items():
        for name, entry in group.items():
            for need in set(entry.needs) - features.FEATURES.keys():
                raise UsageError(
                    f"{entry.origin}: {kind}.{name}.needs: {unknown('need', need, features.FEATURES)}"
                )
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
    # So far: the files that the extensions have read, and the paths in the entries that were asked for.
    read: set[Path] = field(default_factory=set, compare=False)
    named: set[Path] = field(default_factory=set, compare=False)
    _answers: dict[str, Runnable] = field(default_factory=dict, compare=False)
    _rehearsals: list[set[str]] = field(default_factory=list, compare=False)

    @cached_property
    def all(self) -> Definitions:
        """Every entry, with its default parameters."""
        text = self._ask()
        try:
            known = Definitions.model_validate_json(text)
        except ValidationError as error:
            kind, name, *_ = (*error.errors()[0]["loc"], "")
            origin = json.loads(text)[kind].get(name, {}).get("origin", "")
            raise mistakes.of_fields(error, Definitions, origin) from None
        _check(known)
        return known

    @cached_property
    def params(self) -> dict[str, dict[str, Param]]:
        """The parameters of everything that --set can name."""
        groups = (self.all.settings, self.all.defences, self.all.workloads)
        return {name: entry.params for group in groups for name, entry in group.items()}

    def defence(self, name: str, context: Context) -> Defence:
        return cast(Defence, self._resolve("defences", name, context))

    def workload(self, name: str, context: Context) -> Workload:
        return cast(Workload, self._resolve("workloads", name, context))

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Inside, a new question gets the entry's defaults. Nix then answers them all in one call."""
        self._rehearsals.append(set())
        try:
            yield
        finally:
            questions = sorted(self._rehearsals.pop())
        if questions:
            # The question at fault will be asked again, alone.
            with suppress(UsageError):
                self._learn(questions)

    def _resolve(self, kind: str, name: str, context: Context) -> Runnable:
        question = json.dumps({"kind": kind, "name": name, "context": context}, sort_keys=True)
        if question not in self._answers:
            if self._rehearsals:
                self._rehearsals[-1].add(question)
                return cast(Runnable, getattr(self.all, kind)[name])
            self._learn([question])
        return self._answers[question]

    def _learn(self, questions: Sequence[str]) -> None:
        queries = [json.loads(question) for question in questions]
        answers = json.loads(self._ask(queries=queries))
        for question, query, answer in zip(questions, queries, answers, strict=True):
            try:
                entry = MODELS[query["kind"]].model_validate_json(json.dumps(answer))
            except ValidationError as error:
                where = f"{query['kind']}.{query['name']}"
                raise mistakes.of_fields(error, MODELS[query["kind"]], answer["origin"], where) from None
            self._answers[question] = entry
            values = [*entry.files.values(), *(param.default for param in entry.params.values())]
            values += entry.build.sources if entry.build else []
            self.named.update(value.file for value in values if isinstance(value, File))

    def _ask(self, **more: object) -> str:
        for file in self.extensions:
            if not file.is_file():
                raise UsageError(f"{file}: no such file")
        text, log = nix.evaluate(json.dumps({"extensions": [str(file) for file in self.extensions], **more}))
        self.read.update(nix.files_read(log))
        return text
