"""Made-up DNS queries and their answers."""

import struct
from random import Random

from . import names
from .script import Exchange

CODES = {"A": 1, "AAAA": 28, "MX": 15, "TXT": 16}
QUERY, ANSWER, NO_SUCH_NAME = 0x0100, 0x8180, 0x8183  # the header's flags
POINTER_TO_QUESTION = 0xC00C


def _counted(text: str) -> bytes:
    return bytes([len(text)]) + text.encode()


def _name(host: str) -> bytes:
    return b"".join(map(_counted, [*host.split("."), ""]))


def exchange(random: Random, host: str) -> Exchange:
    """One name in ten does not exist."""
    kind, identifier = names.record_type(random), random.getrandbits(16)
    question = _name(host) + struct.pack("!HH", CODES[kind], 1)
    value = {
        "A": bytes([192, 0, 2, random.randint(1, 254)]),
        "AAAA": bytes.fromhex("20010db8") + random.randbytes(12),
        "MX": struct.pack("!H", 10) + _name(names.host(random)),
        "TXT": _counted(f"v=spf1 include:{names.host(random)} -all"),
    }[kind]
    record = struct.pack("!HHHIH", POINTER_TO_QUESTION, CODES[kind], 1, 300, len(value)) + value

    def message(flags: int, *records: bytes) -> list[bytes]:
        return [struct.pack("!6H", identifier, flags, 1, len(records), 0, 0) + question + b"".join(records)]

    return Exchange(
        message(QUERY), message(ANSWER, record) if random.randrange(10) else message(NO_SUCH_NAME)
    )
