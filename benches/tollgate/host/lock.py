"""Two runs on one host never measure at the same time."""

import os
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tollgate_agent import lock


def name() -> str:
    return os.environ.get("TOLLGATE_LOCK", "tollgate")


def purpose() -> str:
    return f"{shlex.join(['tollgate', *sys.argv[1:]])} (process {os.getpid()} on {os.uname().nodename})"


@contextmanager
def held() -> Iterator[None]:
    """Waits for the lock."""
    announced = False
    while True:
        try:
            taken = lock.take(name(), purpose())
            break
        except lock.Held as holder:
            if not announced:
                print(f"Waiting for another run to end: {holder}", file=sys.stderr)
            announced = True
            time.sleep(0.3)
    try:
        yield
    finally:
        lock.release(taken)
