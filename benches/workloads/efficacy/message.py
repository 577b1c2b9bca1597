"""A message is its length in eight digits, then its text. The server answers a whole one with a receipt."""

import zlib

HEADER = 8


def frame(text: bytes) -> bytes:
    return b"%08d" % len(text) + text


def receipt(message: bytes) -> bytes:
    """It tells which bytes the server's kernel chose where segments overlapped, and holds no marker."""
    return b"%08x" % zlib.crc32(message)
