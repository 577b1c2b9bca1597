"""Counts the lines of logs that may grow without bound, in constant memory."""

import ctypes
import re
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

CHUNK = 1 << 20
PUNCH_HOLE = 0x3  # with FALLOC_FL_KEEP_SIZE
REMEMBERED_FLOWS = 100_000

Flow = frozenset[str]  # the protocol and both ends, whichever way the packet went

_libc = ctypes.CDLL(None)


@dataclass
class Followed:
    offsets: dict[Path, int] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    rules: Counter[tuple[str, bool, str]] = field(default_factory=Counter)
    drops: OrderedDict[Flow, set[int]] = field(default_factory=OrderedDict)  # sids, for the latest flows


_followed: dict[str, Followed] = {}
_lock = threading.Lock()


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    """The rest of the file, cut at line ends."""
    while chunk := file.read(CHUNK) + file.readline():
        yield chunk


def _matches(patterns: dict[str, str], text: str) -> dict[str, int]:
    return {name: len(re.findall(pattern, text, re.MULTILINE)) for name, pattern in patterns.items()}


def _files(pattern: str) -> list[Path]:
    return list(Path(pattern).parent.glob(Path(pattern).name))


def count(path: str, patterns: dict[str, str]) -> dict[str, int]:
    """The matches of each pattern in a whole file."""
    counts = Counter(dict.fromkeys(patterns, 0))
    with Path(path).open("rb") as file:
        for chunk in _chunks(file):
            counts.update(_matches(patterns, chunk.decode(errors="replace")))
    return counts


def reset(path: str) -> None:
    """Before a defence starts: makes the folder of its log, and forgets the log of its last start."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    for file in _files(path):
        file.unlink()
    _followed[path] = Followed()


def _remember_drops(log: Followed, alerts: list[dict[str, str]]) -> None:
    for alert in alerts:
        if alert.get("drop") and alert.get("source"):
            flow = frozenset((alert["protocol"].lower(), alert["source"], alert["destination"]))
            log.drops.setdefault(flow, set()).add(int(alert["sid"]))
            if len(log.drops) > REMEMBERED_FLOWS:
                log.drops.popitem(last=False)


def drops(path: str, flows: list[list[str]]) -> list[list[int]]:
    """For each flow, given as its protocol and both ends, the rules that `follow` has seen drop it."""
    with _lock:
        return [sorted(_followed[path].drops.get(frozenset(flow), ())) for flow in flows]


def follow(path: str, patterns: dict[str, str], rule: str | None) -> dict[str, object]:
    """The totals since `reset`. It reads only the new lines, and then frees the space that they took."""
    with _lock:
        log = _followed[path]
        for name in _files(path):
            with name.open("r+b") as file:
                start = file.seek(log.offsets.setdefault(name, 0))
                for chunk in _chunks(file):
                    whole = chunk[: chunk.rfind(b"\n") + 1]
                    text = whole.decode(errors="replace")
                    log.counts.update(_matches(patterns, text))
                    matches = re.finditer(rule, text, re.MULTILINE) if rule else ()
                    fields = [match.groupdict("") for match in matches]
                    _remember_drops(log, fields)
                    log.rules.update(
                        (each["sid"], bool(each.get("drop")), each.get("message", "")) for each in fields
                    )
                    log.offsets[name] += len(whole)
                    if whole != chunk:  # the last line is still being written
                        break
                if log.offsets[name] > start:
                    _libc.fallocate(
                        file.fileno(), PUNCH_HOLE, ctypes.c_long(0), ctypes.c_long(log.offsets[name])
                    )
        rules = [
            {"sid": int(sid), "message": message, "alerts": number, "drops": number if dropped else 0}
            for (sid, dropped, message), number in log.rules.items()
        ]
        return {"counts": {name: log.counts[name] for name in patterns}, "rules": rules}


CALLS = (count, reset, follow, drops)
