"""Made-up HTTP/1.1 requests and responses."""

import gzip
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

from . import names
from .script import Exchange

AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{}.0.0.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/{}.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "CriOS/{}.0 Mobile/15E148 Safari/604.1",
)
LANGUAGES = ("en-US,en;q=0.9", "de-DE,de;q=0.8,en;q=0.5", "fr-FR,fr;q=0.9", "ja")
FOLDERS = ("assets", "static", "api/v2", "images", "news", "shop", "account", "search", "docs")
MEDIAN_BODY = 6000
LARGEST_BODY = 400_000


def message(start: str, headers: Mapping[str, object], body: bytes = b"") -> list[bytes]:
    fields = {**headers, "Content-Length": len(body)} if body else headers
    head = "\r\n".join([start, *(f"{name}: {value}" for name, value in fields.items()), "", ""]).encode()
    return [head, body] if body else [head]


def _words(random: Random, count: int, separator: str = " ") -> str:
    return separator.join(names.word(random) for _ in range(count))


def _html(random: Random) -> str:
    link = f'<a href="https://{names.host(random)}/{names.word(random)}">{_words(random, 2)}</a>'
    return f'<div class="{names.word(random)}"><p>{_words(random, 12)}</p>{link}</div>\n'


def _javascript(random: Random) -> str:
    name, argument, element = (names.word(random) for _ in range(3))
    body = f'return document.getElementById("{element}").value+{argument}'
    return f"function {name}({argument}){{{body};}}\n"


def _css(random: Random) -> str:
    return f".{names.word(random)}{{margin:{random.randrange(32)}px;color:#{random.getrandbits(24):06x}}}\n"


def _json(random: Random) -> str:
    return json.dumps({"id": random.getrandbits(30), names.word(random): _words(random, 4)}) + ","


@dataclass(frozen=True)
class Format:
    extension: str
    media_type: str
    start: bytes
    line: Callable[[Random], str] | None  # None for compressed data, which looks random
    end: bytes = b""


FORMATS = (
    Format("html", "text/html; charset=utf-8", b"<!DOCTYPE html>\n<html><body>\n", _html, b"</body></html>"),
    Format("php", "text/html; charset=utf-8", b"<!DOCTYPE html>\n<html><body>\n", _html, b"</body></html>"),
    Format("js", "application/javascript", b'"use strict";\n', _javascript),
    Format("css", "text/css", b'@charset "utf-8";\n', _css),
    Format("json", "application/json", b"[", _json, b"null]"),
    Format("png", "image/png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None),
    Format("jpg", "image/jpeg", b"\xff\xd8\xff\xe0\0\x10JFIF\0", None, b"\xff\xd9"),
)


@dataclass(frozen=True)
class Document:
    format: Format
    body: bytes
    gzipped: bool


def documents(random: Random, count: int) -> list[Document]:
    """Of every format in turn, with log-normal sizes. Half of those that are text are compressed."""
    lines = {
        each: [each.line(random).encode() for _ in range(300)] for each in FORMATS if each.line is not None
    }
    made = []
    for index in range(count):
        kind = FORMATS[index % len(FORMATS)]
        size = min(int(MEDIAN_BODY * random.lognormvariate(0, 1.3)), LARGEST_BODY)
        if kind in lines:
            content = b"".join(random.choices(lines[kind], k=1 + size // len(lines[kind][0])))
        else:
            content = random.randbytes(size)
        body, gzipped = kind.start + content + kind.end, kind in lines and index % 2 == 0
        made.append(Document(kind, gzip.compress(body, mtime=0) if gzipped else body, gzipped))
    return made


def browser(random: Random, host: str) -> dict[str, str]:
    """The headers that all requests on one connection have."""
    headers = {
        "Host": host,
        "User-Agent": random.choice(AGENTS).format(random.randint(120, 140)),
        "Accept": "*/*",
        "Accept-Language": random.choice(LANGUAGES),
        "Accept-Encoding": "gzip, deflate",
        "Connection": "keep-alive",
    }
    if random.random() < 0.6:
        headers["Referer"] = f"https://{names.host(random)}/{names.word(random)}"
    if random.random() < 0.5:
        headers["Cookie"] = f"session={random.getrandbits(128):032x}; {_words(random, 2, '=')}"
    return headers


def exchange(random: Random, headers: Mapping[str, str], document: Document) -> Exchange:
    """A GET, or one time in six a POST of a form or of JSON."""
    target = f"/{random.choice(FOLDERS)}/{_words(random, 2, '-')}.{document.format.extension}"
    fields = {names.word(random): names.word(random) for _ in range(random.randint(1, 5))}
    form = "&".join(f"{name}={value}" for name, value in fields.items())
    if random.randrange(6):
        request = message(f"GET {target}{random.choice(['', '?' + form])} HTTP/1.1", headers)
    else:
        media_type, body = random.choice(
            [("application/x-www-form-urlencoded", form), ("application/json", json.dumps(fields))]
        )
        request = message(f"POST {target} HTTP/1.1", {**headers, "Content-Type": media_type}, body.encode())
    reply = {
        "Server": random.choice(["nginx", "Apache"]),
        "Date": "Mon, 06 Jan 2025 12:00:00 GMT",
        "Content-Type": document.format.media_type,
        "ETag": f'"{random.getrandbits(64):x}"',
        "Cache-Control": random.choice(["no-cache", "max-age=3600"]),
    }
    if document.gzipped:
        reply["Content-Encoding"] = "gzip"
    return Exchange(request, message("HTTP/1.1 200 OK", reply, document.body))
