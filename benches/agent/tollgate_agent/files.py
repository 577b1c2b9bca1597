"""Files and unix sockets of the role."""

import binascii
import os
import shutil
import socket
from pathlib import Path


def write(path: str, base64: str, mode: int = 0o644) -> None:
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(binascii.a2b_base64(base64))
    file.chmod(mode)


def write_at(path: str, offset: int, base64: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
        file.seek(offset)
        file.write(binascii.a2b_base64(base64))


def set_if_present(path: str, text: str) -> None:
    """For kernel settings, some of which exist only with a certain feature."""
    if Path(path).exists():
        Path(path).write_text(text)


def remove(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)


def read(path: str, offset: int = 0) -> str:
    """The text from `offset` on; a negative offset counts from the end."""
    with Path(path).open("rb") as file:
        if offset:
            file.seek(offset if offset > 0 else max(0, file.seek(0, 2) + offset))
        return file.read().decode(errors="replace")


def ask(path: str, send: list[str], timeout: float) -> str:
    """Sends each line and reads a reply. Returns the last reply, or the first line if nothing is sent."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        connection.connect(path)
        with connection.makefile("r", errors="replace") as answers:
            answer = "" if send else answers.readline()
            for line in send:
                connection.sendall(line.encode() + b"\n")
                answer = answers.readline()
            return answer


def interfaces() -> dict[str, str]:
    """Interface names by MAC address."""
    return {file.read_text().strip(): file.parent.name for file in Path("/sys/class/net").glob("*/address")}


def disks() -> dict[str, str]:
    """Block devices by serial number."""
    return {
        file.read_text().strip(): f"/dev/{file.parent.name}" for file in Path("/sys/block").glob("*/serial")
    }


CALLS = (write, write_at, set_if_present, remove, read, ask, interfaces, disks)
