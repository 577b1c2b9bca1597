"""Serves one harness, on standard input and output or, with --port NAME, on that channel."""

import os
import sys

from tollgate_agent import channels, server


def reap_until(child: int) -> None:
    """The first process of a container or VM inherits every orphan."""
    while os.wait()[0] != child:
        pass
    os._exit(0)


def main() -> None:
    if os.getpid() == 1 and (child := os.fork()):
        reap_until(child)
    if sys.argv[1:2] == ["--port"]:
        requests = replies = channels.connect(sys.argv[2])
    else:
        requests, replies = sys.stdin.fileno(), sys.stdout.fileno()
        # If stdin and stdout are one socket, gVisor may leave one of them non-blocking. A read would then
        # look like the end of the input.
        os.set_blocking(requests, True)
        os.set_blocking(replies, True)
    server.serve(requests, replies)
    os._exit(0)


main()
