"""Finds numbers in what tools print, among their warnings and errors."""

import csv
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import jmespath

from tollgate.model.definitions import Reader


class Unreadable(ValueError):
    pass


def _documents(text: str) -> Iterator[object]:
    """Every JSON document that starts a line."""
    decoder = json.JSONDecoder()
    end = 0
    for opening in re.finditer(r"^[{\[]", text, re.MULTILINE):
        if opening.start() >= end:
            with suppress(ValueError):
                document, end = decoder.raw_decode(text, opening.start())
                yield document


def _column(text: str, name: str) -> str | None:
    """The value under a heading, in the last row that has as many fields."""
    rows = list(csv.reader(text.splitlines()))
    for index, heading in enumerate(rows):
        if name in heading:
            values = [row[heading.index(name)] for row in rows[index + 1 :] if len(row) == len(heading)]
            return values[-1] if values else None
    return None


def find(reader: Reader, text: str, run: Mapping[str, float] = {}) -> object:
    """The last match, or None."""
    if reader.json_ is not None:
        found = []
        for document in _documents(text):
            with suppress(jmespath.exceptions.JMESPathTypeError):
                found.append(jmespath.search(reader.json_, document))
        return next((value for value in reversed(found) if value is not None), None)
    if reader.regex is not None:
        matches = list(re.finditer(reader.regex, text, re.MULTILINE))
        return matches[-1][1 if matches[-1].re.groups else 0] if matches else None
    if reader.csv is not None:
        return _column(text, reader.csv)
    if reader.count is not None:
        return len(re.findall(reader.count, text, re.MULTILINE))
    return run.get(str(reader.run))


def number(reader: Reader, text: str, run: Mapping[str, float] = {}) -> float:
    found = find(reader, text, run)
    if found is None:
        raise Unreadable(f"the output has no {reader.json_ or reader.regex or reader.csv or reader.run}")
    with suppress(ValueError):
        if isinstance(found, str | int | float) and math.isfinite(value := float(found)):
            return value * reader.scale / reader.per
    raise Unreadable(f"{found!r:.60} is not a number")
