"""Samples the counters at both edges of the timed window and at intervals inside it."""

import threading
import time

from tollgate_agent import counters


class Window(threading.Thread):
    def __init__(self, scope: str, interfaces: list[str], interval: float) -> None:
        super().__init__(daemon=True)
        self.read = counters.machine if scope == "machine" else counters.processes
        self.interfaces = interfaces
        self.interval = interval
        self.ended = threading.Event()
        self.samples: list[dict[str, float]] = []

    def sample(self) -> None:
        self.samples.append({"time": time.monotonic(), **self.read(), **counters.network(self.interfaces)})

    def run(self) -> None:
        while not self.ended.wait(self.interval):
            self.sample()


_windows: list[Window] = []


def start(scope: str, interfaces: list[str], interval: float) -> None:
    while _windows:
        stop()
    window = Window(scope, interfaces, interval)
    window.sample()
    window.start()
    _windows.append(window)


def stop() -> list[dict[str, float]]:
    window = _windows.pop()
    window.ended.set()
    window.join()
    window.sample()
    return window.samples


CALLS = (start, stop)
