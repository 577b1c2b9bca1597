"""Turns what pydantic says of a user's file into a few lines: the file, the field and the cause."""

import difflib
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from tollgate.errors import UsageError

CAUSES = {
    "missing": "this field is missing",
    "string_pattern_mismatch": "a name holds letters, digits, - and _, and a file's name no /",
    "string_type": "it has to be a string",
    "int_type": "it has to be a whole number",
    "float_type": "it has to be a number",
    "bool_type": "it has to be true or false",
    "list_type": "it has to be a list",
    "dict_type": "it has to be an attribute set",
    "model_type": "it has to be an attribute set",
    "too_short": "it may not be empty",
}


def _bare(annotation: Any) -> Any:
    """The type without its Annotated and Optional wrappers."""
    members = [member for member in get_args(annotation) if member is not NoneType]
    alone = get_origin(annotation) in (Union, UnionType) and len(members) == 1
    return _bare(members[0]) if alone or get_origin(annotation) is Annotated else annotation


def _fields(annotation: Any) -> dict[str, Any]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    return {}


def _explain(model: type[BaseModel], location: Sequence[int | str], kind: str, said: str) -> tuple[str, str]:
    """The field and the cause."""
    annotation: Any = model
    field = ""
    for part in location:
        if get_origin(annotation) in (Union, UnionType):
            return field, "its value has the wrong type"
        if part == "[key]":
            break
        field += f"[{part}]" if isinstance(part, int) else f".{part}"
        fields = _fields(annotation)
        if set(fields) == {"file"}:
            return field.rpartition(".")[0], "it has to be a path, such as ./filter.c, without quotes"
        if fields and part not in fields:
            known = sorted(fields.keys() - {"origin"})
            nearest = difflib.get_close_matches(str(part), known, n=1)
            return field, "there is no such field. " + (
                f"Did you mean {nearest[0]}?" if nearest else f"Known: {', '.join(known)}."
            )
        annotation = _bare(fields[str(part)] if fields else (get_args(annotation) or [None])[-1])
    if set(_fields(annotation)) == {"file"}:
        return field, "it has to be a path, such as ./filter.c, without quotes"
    said = said.removeprefix("Value error, ").replace("Input should", "it has to")
    return field, CAUSES.get(kind, said.partition("\n")[0])


def of_fields(error: ValidationError, model: type[BaseModel], origin: str, prefix: str = "") -> UsageError:
    problems = error.errors()
    # Report only the first faulty entry, since the others may come from other files.
    entry = () if prefix else problems[0]["loc"][:2]
    causes: dict[str, str] = {}
    for problem in problems:
        if problem["loc"][: len(entry)] == entry:
            field, cause = _explain(model, problem["loc"], problem["type"], problem["msg"])
            causes.setdefault((prefix + field).lstrip("."), cause)
    return UsageError(f"{origin}:" + "".join(f"\n  {field}: {causes[field]}" for field in list(causes)[:4]))
