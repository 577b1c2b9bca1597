"""A TCP connection whose segments and fragments are built here, and not by the kernel."""

import ctypes
import random
import select
import socket
import struct
import time

SYN, RST, PSH, ACK = 0x02, 0x04, 0x08, 0x10
MORE_FRAGMENTS = 0x2000
SO_ATTACH_FILTER = 26


def _filter(end: socket.socket, *program: tuple[int, int, int, int]) -> None:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    end.setsockopt(
        socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", len(program), ctypes.addressof(code))
    )


def _checksum(data: bytes) -> int:
    return 0xFFFF - (int.from_bytes(data + b"\0" * (len(data) % 2)) % 0xFFFF or 0xFFFF)


class Connection:
    def __init__(self, source: str, target: str, port: int) -> None:
        self._target = target
        self._addresses = socket.inet_aton(source) + socket.inet_aton(target)
        # A listener that discards everything keeps the kernel from resetting the connection.
        self._deaf = socket.create_server((source, 0))
        _filter(self._deaf, (0x06, 0, 0, 0))
        self._ports = (self._deaf.getsockname()[1], port)
        self._raw = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_TCP)
        self._raw.setsockopt(socket.IPPROTO_IP, socket.IP_HDRINCL, 1)
        # Skip the IP header, load the destination port, and keep the packet only if that is ours.
        _filter(
            self._raw,
            (0xB1, 0, 0, 0),
            (0x48, 0, 0, 2),
            (0x15, 0, 1, self._ports[0]),
            (0x06, 0, 0, 256),
            (0x06, 0, 0, 0),
        )
        self._first = random.getrandbits(31)  # the sequence number of the first byte
        self._acknowledged = 0

    def segment(self, offset: int, data: bytes, flags: int = PSH | ACK) -> bytes:
        header = struct.pack(
            "!HHIIBBH", *self._ports, self._first + offset, self._acknowledged, 5 << 4, flags, 65535
        )
        pseudo = self._addresses + struct.pack("!HH", socket.IPPROTO_TCP, 20 + len(data))
        return header + struct.pack("!HH", _checksum(pseudo + header + bytes(4) + data), 0) + data

    def packets(self, segment: bytes, size: int = 1 << 16) -> list[bytes]:
        """One packet, or fragments of `size` bytes. The kernel fills in length and checksum."""
        identity = random.randrange(1, 1 << 16)
        packets = []
        for start in range(0, len(segment), size):
            place = start // 8 | (MORE_FRAGMENTS if start + size < len(segment) else 0)
            header = struct.pack("!BBHHHBBH", 0x45, 0, 0, identity, place, 64, socket.IPPROTO_TCP, 0)
            packets.append(header + self._addresses + segment[start : start + size])
        return packets

    def send(self, packets: list[bytes]) -> None:
        for packet in packets:
            self._raw.sendto(packet, (self._target, 0))

    def _next(self, deadline: float) -> tuple[int, int, bytes] | None:
        """The sequence number, flags and data of the server's next segment."""
        while select.select([self._raw], [], [], max(0, deadline - time.monotonic()))[0]:
            packet = self._raw.recv(256)
            segment = packet[(packet[0] & 0xF) * 4 :]
            theirs, ours, sequence, _, length, flags = struct.unpack_from("!HHIIBB", segment)
            if (ours, theirs) == self._ports:
                return sequence, flags, segment[(length >> 4) * 4 :]
        return None

    def open(self, timeout: float) -> None:
        self.send(self.packets(self.segment(-1, b"", SYN)))
        answer = self._next(time.monotonic() + timeout)
        if not answer or answer[1] != SYN | ACK:
            raise ConnectionError("no handshake")
        self._acknowledged = (answer[0] + 1) % (1 << 32)
        self.send(self.packets(self.segment(0, b"", ACK)))

    def answer(self, timeout: float) -> bytes | None:
        deadline = time.monotonic() + timeout
        while segment := self._next(deadline):
            if segment[2]:
                return segment[2]
        return None

    def close(self, sent: int) -> None:
        self.send(self.packets(self.segment(sent, b"", RST)))
        self._raw.close()
        self._deaf.close()
