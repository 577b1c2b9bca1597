"""Ways to put a message on the wire. In each, a Linux server reads exactly that message.

The message ends with the marker, and `cut` lies in the marker's middle.
"""

from collections.abc import Callable

from .wire import Connection

Shape = Callable[[Connection, bytes, int], list[bytes]]
Pieces = list[tuple[int, bytes]]


def _segments(pieces: Callable[[bytes, int], Pieces]) -> Shape:
    return lambda connection, message, cut: [
        packet
        for offset, data in pieces(message, cut)
        for packet in connection.packets(connection.segment(offset, data))
    ]


def _fragments(step: int) -> Shape:
    # 24 bytes each, since the first fragment has to hold the whole TCP header.
    return lambda connection, message, _: connection.packets(connection.segment(0, message), 24)[::step]


SHAPES: dict[str, Shape] = {
    "whole": _segments(lambda message, _: [(0, message)]),
    "split": _segments(lambda message, cut: [(0, message[:cut]), (cut, message[cut:])]),
    "bytewise": _segments(lambda message, _: [(at, message[at : at + 1]) for at in range(len(message))]),
    "reordered": _segments(lambda message, cut: [(cut, message[cut:]), (0, message[:cut])]),
    # The second segment gives other values to bytes that the server has already taken.
    "overlap_behind": _segments(
        lambda message, cut: [(0, message[:cut]), (cut - 4, b"????" + message[cut:])]
    ),
    # A decoy segment arrives early, beyond a gap. The in-order segment then overlaps it, and the server keeps
    # that.
    "overlap_ahead": _segments(
        lambda message, cut: [(0, message[:cut]), (cut + 2, b"????"), (cut, message[cut:])]
    ),
    "fragmented": _fragments(1),
    "fragments_reordered": _fragments(-1),
}
