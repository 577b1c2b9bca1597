"""Control channels. None of them is a network socket, so no measured link can reach an agent."""

import os
import socket
import time
from pathlib import Path


def _virtio_port(name: str) -> int:
    # The host names the ports some time after the driver has loaded.
    for _ in range(3000):
        for label in Path("/sys/class/virtio-ports").glob("*/name"):
            if label.read_text().strip() == name:
                return os.open(f"/dev/{label.parent.name}", os.O_RDWR)
        time.sleep(0.02)
    raise TimeoutError(f"no virtio-serial port is named {name}")


def connect(channel: str) -> int:
    """An absolute path is a unix socket; anything else names a virtio-serial port."""
    if not channel.startswith("/"):
        return _virtio_port(channel)
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(channel)
    return connection.detach()
