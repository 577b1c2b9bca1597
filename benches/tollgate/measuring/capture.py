"""--capture: a pcap from each side of the security node.

It covers the first probes and the warm-up, and ends before the timed window, so it changes no figure.
"""

import base64

from tollgate.model import conventions
from tollgate.model.definitions import Ready
from tollgate.testbed.service import Service
from tollgate.testbed.testbed import Testbed

PACKETS = 5000
SNAPSHOT = 256  # bytes: the headers, and a probe's marker


class Capture:
    def __init__(self, testbed: Testbed, raw: dict[str, str | bytes]) -> None:
        self._node = testbed.nodes["security"]
        self._ends = testbed.links["security"]
        self._raw = raw
        self._running: dict[str, Service] = {}

    def start(self) -> None:
        for peer, end in self._ends.items():
            command = [
                "tcpdump",
                "-i",
                end.interface,
                "-c",
                str(PACKETS),
                "-s",
                str(SNAPSHOT),
                "-w",
                "frames",
            ]
            command += ["--immediate-mode", "--no-promiscuous-mode", "-B", "8192", "-Z", "root"]
            self._running[peer] = Service(self._node, f"capture.{peer}", command, Ready(log="listening on"))

    def stop(self) -> None:
        while self._running:
            peer, running = self._running.popitem()
            running.stop()
            frames = self._node.run("base64", "frames", cwd=conventions.folder(running.name))
            self._raw[f"{peer}-side.pcap"] = base64.b64decode(frames)
            self._raw[f"{peer}-side.log"] = running.log()
