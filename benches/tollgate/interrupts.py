"""Ctrl-C, a scheduler's SIGTERM and a closed terminal all end a command in the same way."""

import signal

STATUS = 130

_seen: list[int] = []


def _interrupt(number: int, _frame: object) -> None:
    _seen.append(number)
    raise KeyboardInterrupt


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, SIGHUP stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def seen() -> bool:
    return bool(_seen)


def honour() -> None:
    """Raises KeyboardInterrupt if a signal has come, since a failed clean-up can replace that exception."""
    if seen():
        raise KeyboardInterrupt
