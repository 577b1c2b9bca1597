"""As much of Suricata's rule syntax as the harness needs. Whether a rule is valid is for a defence to say."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tollgate.errors import UsageError
from tollgate.model.ruleset import Place, Rule

MAX_LINE = 1 << 20
SHAPE = "ACTION PROTOCOL SOURCE PORT -> DESTINATION PORT (OPTIONS;)"

_COMMENT = r"[ \t]*+\#.*+"
# A line that is no comment, and the lines that backslashes join to it, which may have comments between them.
_STATEMENT = re.compile(rf"^[ \t]*+[^\#\s](?:.*\\[ \t]*+\n(?:{_COMMENT}\n)*+)*+.*+", re.MULTILINE)
_CONTINUATION = re.compile(rf"\\[ \t]*\n(?:{_COMMENT}\n)*")
_KNOWN_START = re.compile(
    r"(alert|drop|pass|reject\w*|config|suppress|threshold|event_filter|rate_filter)\s+\w", re.IGNORECASE
)
_RULE = re.compile(r"([a-z]+)\S*\s+([\w-]+).*;", re.IGNORECASE)
_SEMICOLON = re.compile(r"(?<!\\);")
_UNDECODED = re.compile("[\udc80-\udcff]")
# The values of these keywords start with the name of a protocol.
_NAME_A_PROTOCOL = ("app-layer-event", "app-layer-protocol", "frame")
# A pcre with one of these modifiers reads an HTTP buffer, even in a rule for plain TCP.
_HTTP_MODIFIER = re.compile(r'/[a-zA-Z]*[CDHIMPQSUVWYZ][a-zA-Z]*\s*"?$')


def statements(file: Path, data: bytes) -> Iterator[tuple[Place, str]]:
    """The rules and threshold lines of a file, each on one line."""
    if b"\0" in data:
        raise UsageError(f"{file} is UTF-16, or not text. Give UTF-8 text, a .gz, a .tar.gz or a folder.")
    text = data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined with cat have byte order marks in the middle too.
    text = text.replace("\n\ufeff", "\n")
    line, counted = 1, 0
    for found in _STATEMENT.finditer(text):
        line += text.count("\n", counted, counted := found.start())
        place = Place(file, line)
        if found.end() - found.start() > MAX_LINE:
            raise UsageError(f"{place}: the line is longer than {MAX_LINE:,} bytes.")
        statement = _CONTINUATION.sub("", found[0]).strip()
        # Suricata skips indented lines, so people comment out only the first line of a continued rule.
        if found[0][0] in " \t" and not _KNOWN_START.match(statement):
            continue
        if not statement.isascii() and _UNDECODED.search(statement):
            raise UsageError(
                f"{place}: the line is not UTF-8. Save it so, and write raw bytes in a content as |E9|."
            )
        yield place, statement


def split(text: str) -> tuple[str, list[str]]:
    """A rule's header, and its options as they are written, without their semicolons."""
    header, _, body = text.partition("(")
    return header, _SEMICOLON.split(body)[:-1]


def join(header: str, options: list[str]) -> str:
    return f"{header}({';'.join(options)};)"


def keyword(option: str) -> tuple[str, str]:
    """An option's name, in lower case, and its value."""
    name, _, value = option.partition(":")
    return name.strip().lower(), value.strip()


@lru_cache(maxsize=1 << 14)
def _shared(words: frozenset[str]) -> frozenset[str]:
    """Returns a shared copy of the set, since most rules of a large ruleset have the same words as others."""
    return words


def parse(place: Place, text: str) -> Rule:
    if not (start := _RULE.match(text)):
        raise UsageError(f"{place}: {text[:40]!r} is not a rule. A rule reads {SHAPE}")
    options = [keyword(option) for option in split(text)[1]]
    values = dict(options)
    named = [re.split("[.,]", value)[0].strip('!" ') for name, value in options if name in _NAME_A_PROTOCOL]
    if any(name == "pcre" and _HTTP_MODIFIER.search(value) for name, value in options):
        named.append("http")
    # The modifier dce reads numbers in the byte order that the DCE/RPC parser has found.
    if any(name.startswith("byte_") and re.search(r",\s*dce\b", value) for name, value in options):
        named.append("dcerpc")

    def number(name: str, default: int) -> int:
        value = values.get(name, "").strip('" ')
        return int(value) if re.fullmatch("[0-9]{1,10}", value) else default

    message = values.get("msg", "").removeprefix('"').removesuffix('"')
    return Rule(
        gid=number("gid", 1),
        sid=number("sid", 0),
        rev=number("rev", 0),
        action=start[1].lower(),
        message=re.sub(r'\\([:;\\"])', r"\1", message),
        words=_shared(frozenset((start[2].lower(), *values, *named))),
        text=text,
        place=place,
    )
