"""Ctrl-C, a scheduler's SIGTERM and a closed terminal all end a command in the same way."""

import signal
import threading

STATUS = 130

_seen = threading.Event()


def _interrupt(*_: object) -> None:
    _seen.set()
    raise KeyboardInterrupt


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, SIGHUP stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def seen() -> bool:
    return _seen.is_set()


def honour() -> None:
    """Raises the interrupt again. A clean-up that fails on the way out replaces it with its own error."""
    if seen():
        raise KeyboardInterrupt
