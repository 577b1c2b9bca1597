"""Writes a script for the player, in the format of player/format.h."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from socket import IPPROTO_TCP

HEADER = struct.Struct("<8sQQII")
STEP = struct.Struct("<QI????")
CONVERSATION = struct.Struct("<QIIHHI")
TLS_1_2, TLS_1_3 = 0x0303, 0x0304


@dataclass(frozen=True)
class Exchange:
    """A request and its reply. Each has parts, such as a header and a body. Equal parts are stored once."""

    request: list[bytes]
    reply: list[bytes]


@dataclass(frozen=True)
class Conversation:
    name: str  # with TLS, the server name
    port: int
    exchanges: list[Exchange]
    protocol: int = IPPROTO_TCP
    tls: int = 0


def write(conversations: Iterable[Conversation], file: Path = Path("script")) -> None:
    """With the player's --hold, a connection waits after its first exchange."""
    payloads = bytearray(HEADER.size)
    offsets: dict[bytes, int] = {}
    steps: list[bytes] = []
    table: list[bytes] = []

    def store(data: bytes) -> int:
        if data not in offsets:
            offsets[data] = len(payloads)
            payloads.extend(data)
        return offsets[data]

    for each in conversations:
        first = len(steps)
        for number, exchange in enumerate(each.exchanges):
            for from_server, parts in ((False, exchange.request), (True, exchange.reply)):
                for place, part in enumerate(parts):
                    more, hold = place < len(parts) - 1, number == 1 and place == 0 and not from_server
                    steps.append(STEP.pack(store(part), len(part), from_server, False, more, hold))
        name = store(each.name.encode() + b"\0")
        table.append(CONVERSATION.pack(name, first, len(steps) - first, each.port, each.tls, each.protocol))

    notes = store(b"\0")
    payloads.extend(bytes(-len(payloads) % 8))
    HEADER.pack_into(payloads, 0, b"TGSCRPT1", notes, len(payloads), len(steps), len(table))
    file.write_bytes(b"".join([payloads, *steps, *table]))
