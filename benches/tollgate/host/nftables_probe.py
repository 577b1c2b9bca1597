"""A program that exits 0 if the kernel knows an nftables expression. The host need not have nft.

Planning runs it several times, and importing a netlink library would take twenty times as long as this does.
"""

import errno
import socket
import struct
import sys

NETLINK_NETFILTER = 12
BATCH_BEGIN, BATCH_END, SUBSYSTEM = 16, 17, 10
NEW_TABLE, NEW_CHAIN, NEW_RULE = (SUBSYSTEM << 8 | number for number in (0, 3, 6))
REQUEST, ACK, CREATE = 0x1, 0x4, 0x400


def _attribute(kind: int, data: bytes) -> bytes:
    return struct.pack("HH", 4 + len(data), kind) + data + bytes(-len(data) % 4)


def _message(kind: int, flags: int, *attributes: bytes) -> bytes:
    body = struct.pack("!BBH", socket.AF_INET, 0, SUBSYSTEM) + b"".join(attributes)
    return struct.pack("IHHII", 16 + len(body), kind, REQUEST | flags, 0, 0) + body


def knows(expression: str) -> bool:
    name = b"probe\0"
    expressions = _attribute(4, _attribute(1, _attribute(1, expression.encode() + b"\0")))
    batch = (
        _message(BATCH_BEGIN, 0),
        _message(NEW_TABLE, CREATE, _attribute(1, name)),
        _message(NEW_CHAIN, CREATE, _attribute(1, name), _attribute(3, name)),
        _message(NEW_RULE, CREATE | ACK, _attribute(1, name), _attribute(2, name), expressions),
        _message(BATCH_END, 0),
    )
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_NETFILTER) as kernel:
        kernel.send(b"".join(batch))
        (error,) = struct.unpack_from("i", kernel.recv(4096), 16)
    # An unknown expression gives ENOENT. A known one may give EINVAL, since it is sent without arguments.
    return -error in (0, errno.EINVAL)


if __name__ == "__main__":
    sys.exit(not knows(sys.argv[1]))
