"""Answers calls, one JSON object a line. Each runs in a thread of its own, so a long one blocks no other."""

import json
import os
import threading
from collections.abc import Callable
from typing import Any

from tollgate_agent import (
    affinity,
    files,
    flows,
    logs,
    probes,
    processes,
    requests,
    sampler,
    state,
    taps,
    terminal,
)

CALLS: dict[str, Callable[..., object]] = {
    f"{module.__name__.rpartition('.')[2]}.{call.__name__}": call
    for module in (affinity, files, flows, logs, probes, processes, requests, state, sampler, taps, terminal)
    for call in module.CALLS
}


def serve(calls: int, replies: int) -> None:
    """Returns when the harness has gone."""
    lock = threading.Lock()

    def reply(message: dict[str, object]) -> None:
        data = memoryview(json.dumps(message).encode() + b"\n")
        with lock:
            while data:
                data = data[os.write(replies, data) :]

    def answer(request: dict[str, Any]) -> None:
        try:
            reply({"id": request["id"], "result": CALLS[request["call"]](**request["args"])})
        except Exception as error:
            reply({"id": request["id"], "error": str(error) or type(error).__name__})

    reply({"id": 0, "result": {"kernel": os.uname().release, "cpus": len(os.sched_getaffinity(0))}})
    with os.fdopen(calls, "rb", buffering=1 << 16) as lines:
        for line in lines:
            threading.Thread(target=answer, args=(json.loads(line),), daemon=True).start()
        processes.stop_all()
