"""Joins the user's terminal, or standard streams, to a command in a role."""

import base64
import os
import sys
import termios
import threading
import tty
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

from tollgate.errors import TrialError
from tollgate.testbed.node import Node


def _forward_input(node: Node) -> None:
    with suppress(OSError, TrialError):
        while True:
            data = os.read(0, 1 << 16)
            # `submit` has no time limit. That of `call` would end the input if the command is slow to read
            # it.
            node.submit("terminal.write", base64=base64.b64encode(data).decode()).exception()
            if not data:
                return


def attach(node: Node, command: Sequence[str], cwd: str, environment: Mapping[str, str]) -> int:
    """Returns the command's exit status."""
    size = termios.tcgetwinsize(1) if os.isatty(0) and os.isatty(1) else None
    environment = {"TERM": os.environ.get("TERM", "dumb"), **environment}
    node.call("terminal.start", command=command, cwd=cwd, environment=environment, size=size)
    with ExitStack() as stack:
        if size:
            stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, termios.tcgetattr(0))
            tty.setraw(0, termios.TCSADRAIN)
        threading.Thread(target=_forward_input, args=(node,), daemon=True).start()
        while (answer := node.call("terminal.read"))["status"] is None:
            sys.stdout.buffer.write(base64.b64decode(answer["base64"]))
            sys.stdout.buffer.flush()
            if size and size != (size := termios.tcgetwinsize(1)):
                node.call("terminal.resize", size=size)
    status = int(answer["status"])
    return status if status >= 0 else 128 - status
