"""Reads --set, and checks each value against the parameter's declaration."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path

from tollgate.errors import UsageError, unknown
from tollgate.model.definitions import File, Param, Value

Declared = Mapping[str, Mapping[str, Param]]

BOOLEANS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
KINDS: dict[type, str] = {bool: "bool", int: "int", float: "float", File: "file"}
WANTED = {"bool": "true or false", "int": "a whole number", "float": "a number"}


def kind(param: Param) -> str:
    declared = "file" if param.type == "path" else param.type
    return declared or KINDS.get(type(param.default), "string")


def lookup(declared: Declared, key: str) -> Param:
    owner, _, name = key.partition(".")
    if owner not in declared or name not in declared[owner]:
        raise unknown("parameter", key, (f"{owner}.{name}" for owner in declared for name in declared[owner]))
    return declared[owner][name]


def _convert(text: str, wanted: str) -> Value:
    if wanted == "bool":
        return BOOLEANS[text.lower()]
    if wanted not in WANTED:
        return text
    value = float(text)
    if not math.isfinite(value) or (wanted == "int" and not value.is_integer()):
        raise ValueError
    return int(value) if wanted == "int" else value


def _without_unit(key: str, param: Param, text: str) -> float:
    """A bare number other than 0 is refused, since 20 could be seconds or milliseconds."""
    factors = {suffix.lower(): factor for suffix, factor in param.units.items()}
    found = re.fullmatch(r"(-?\d*\.?\d+) ?(.*)", text.lower().replace("bit/s", "bit"), re.ASCII)
    if not found or (found[2] not in factors and (found[2] or float(found[1]))):
        raise UsageError(f"{key} has to be a number with a unit ({', '.join(param.units)}), not '{text}'.")
    return float(Decimal(found[1]) * Decimal(str(factors.get(found[2], 0))))


def spelled(param: Param, value: float) -> str:
    """The value as --set takes it, in the largest of the parameter's units that gives at least 1."""
    units = sorted((factor, suffix) for suffix, factor in param.units.items()) if value else []
    factor, suffix = max((unit for unit in units if unit[0] <= value), default=units[0] if units else (1, ""))
    return f"{(Decimal(str(value)) / Decimal(str(factor))).normalize():f}{suffix}"


def check(key: str, param: Param, given: Value) -> Value:
    """The value in the parameter's own type."""
    wanted = kind(param)
    # Numbers that come from Nix or from a stored run are in the base unit already.
    number = _without_unit(key, param, given) if param.units and isinstance(given, str) else given
    try:
        value = _convert(str(number), wanted)
    except (KeyError, ValueError):
        raise UsageError(f"{key} has to be {WANTED[wanted]}, not '{given}'.") from None
    if param.choices is not None and value not in param.choices:
        raise UsageError(f"{key} has to be one of {', '.join(map(str, param.choices))}, not '{given}'.")
    if isinstance(value, int | float):
        if param.min is not None and value < param.min:
            raise UsageError(f"{key} has to be at least {spelled(param, param.min)}, not {given}.")
        if param.max is not None and value > param.max:
            raise UsageError(f"{key} has to be at most {spelled(param, param.max)}, not {given}.")
    if wanted == "file":
        if not Path(str(value)).is_file():
            raise UsageError(f"{key}: {value}: no such file")
        return str(Path(str(value)).resolve())
    return value


def default(key: str, param: Param, paper: bool) -> Value | None:
    value = param.paper if paper and param.paper is not None else param.default
    if value is None:
        return None
    return check(key, param, str(value.file) if isinstance(value, File) else value)


def short_names(files: Iterable[str]) -> dict[str, str]:
    """Names that tell the files apart, and stay the same when all of them move together."""
    namesakes: dict[str, set[Path]] = {}
    for file in map(Path, files):
        namesakes.setdefault(file.name, set()).add(file)
    return {
        str(file): str(file.relative_to(os.path.commonpath([other.parent for other in group])))
        for group in namesakes.values()
        for file in group
    }


def parse(declared: Declared, assignments: Iterable[str]) -> dict[str, list[Value]]:
    chosen: dict[str, list[Value]] = {}
    for assignment in assignments:
        key, equals, values = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set {assignment}: write NAME.PARAM=VALUE, such as redis.connections=10.")
        param = lookup(declared, key)
        given = [check(key, param, value.strip()) for value in values.split(",")]
        chosen[key] = list(dict.fromkeys([*chosen.get(key, []), *given]))
    return chosen
