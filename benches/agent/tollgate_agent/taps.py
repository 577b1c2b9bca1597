"""Counts the frames that leave an interface with a marker in the clear.

The marker is a word of four letters, repeated. Whatever headers come first, a rotation of that word then
stands at a fixed offset, so the kernel can pick those frames out of any load without losing one.
"""

import ctypes
import socket
import struct
from contextlib import suppress

OFFSET = 256
ALL_PROTOCOLS = 0x0003
EXPERIMENTAL = b"\x88\xb5"
SO_ATTACH_FILTER = 26
LOAD_WORD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06

_taps: dict[tuple[str, str], socket.socket] = {}


def _filter(word: bytes) -> bytes:
    """Accepts a frame with two rotations of `word` in a row. One alone would occur by chance."""
    rotations = [int.from_bytes(word[n:] + word[:n]) for n in range(4)]
    program = []
    for offset in (OFFSET, OFFSET + 4):
        program.append((LOAD_WORD, 0, 0, offset))
        program += [(JUMP_IF_EQUAL, 4 - n, 0, rotation) for n, rotation in enumerate(rotations)]
        program.append((RETURN, 0, 0, 0))
    program.append((RETURN, 0, 0, 1))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def watch(word: str, interfaces: list[str]) -> None:
    code = _filter(word.encode())
    held = ctypes.create_string_buffer(code)
    for interface in interfaces:
        tap = _taps[word, interface] = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        tap.setsockopt(
            socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", len(code) // 8, ctypes.addressof(held))
        )
        tap.bind((interface, ALL_PROTOCOLS))


def plant(word: str, interfaces: list[str]) -> None:
    """Sends a marked frame that every host ignores, to show that the taps can see one."""
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as sender:
        for interface in interfaces:
            address = _taps[word, interface].getsockname()[4]
            sender.sendto(address * 2 + EXPERIMENTAL + word.encode() * (OFFSET // 2), (interface, 0))


def collect(word: str, interfaces: list[str]) -> dict[str, int]:
    """Ends the taps. Frames that arrive do not count: the kernel shows a decrypted one as arriving again."""
    seen = dict.fromkeys(interfaces, 0)
    for interface in interfaces:
        if tap := _taps.pop((word, interface), None):
            with tap, suppress(BlockingIOError):
                while True:
                    seen[interface] += tap.recvfrom(1, socket.MSG_DONTWAIT)[1][2] == socket.PACKET_OUTGOING
    return seen


CALLS = (watch, plant, collect)
