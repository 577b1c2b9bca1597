"""On a real host: lends interfaces to a role's agent, and gives them back however the run ends.

The agent runs in namespaces of its own, and exits when its control channel closes. This process stays in the
host's network namespace and outlives it. Its one argument is JSON, and so is the one line that it prints.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tollgate_agent import lock
from tollgate_agent.nics import Nic, Refusal, run

NAMESPACE = "/run/net"
SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
HEARTBEAT = 20


def _say(**message: object) -> None:
    print(f"\ntollgate: {json.dumps(message)}", flush=True)


def _give_back(nic: Nic, faults: list[str]) -> None:
    home = f"/proc/{os.getpid()}/ns/net"
    try:
        with suppress(Refusal):  # it may never have moved
            run("nsenter", f"--net={NAMESPACE}", "ip", "link", "set", "dev", nic.name, "netns", home)
        faults += nic.restore()
    except Refusal as refusal:
        faults.append(str(refusal))


def _serve(agent: list[str]) -> None:
    # The first process of the PID namespace takes all others with it.
    inside = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    own_sys = ["sh", "-ec", 'mount -t sysfs sysfs /sys; exec "$@"', "sh"]
    with subprocess.Popen(["nsenter", f"--net={NAMESPACE}", *inside, *own_sys, *agent]) as process:
        for number in SIGNALS:
            signal.signal(number, lambda *_: process.kill())
        done = threading.Event()

        def beat() -> None:
            # Only a write makes sshd notice that the harness's machine has vanished.
            with suppress(OSError):
                while not done.wait(HEARTBEAT):
                    os.write(sys.stderr.fileno(), b"\n")

        threading.Thread(target=beat, daemon=True).start()
        process.wait()
        done.set()


def _ignore_signals() -> None:
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def main(lease: dict[str, Any]) -> int:
    try:
        lock.take(lease["lock"], lease["purpose"])
    except lock.Held as holder:
        # The same run may hold it already: one host can carry two roles, or a role and the harness.
        if str(holder) != lease["purpose"]:
            _say(busy=str(holder))
            return 0
    faults: list[str] = []
    try:
        nics = [Nic(name, os.environ["SSH_CONNECTION"].split()[::2]) for name in lease["interfaces"]]
        Path(NAMESPACE).touch()
        run("unshare", f"--net={NAMESPACE}", "true")
        with ExitStack() as stack:
            # Ignore signals until the agent has started, or one could end this process with the interfaces
            # still lent.
            for number in SIGNALS:
                signal.signal(number, lambda *_: None)
            for nic in nics:
                stack.callback(_give_back, nic, faults)
                run("ip", "link", "set", "dev", nic.name, "netns", NAMESPACE)
            stack.callback(_ignore_signals)
            _say(macs={nic.name: nic.mac for nic in nics}, name=os.uname().nodename)
            _serve(lease["agent"])
    except Refusal as refusal:
        _say(refused=str(refusal))
    for fault in faults:
        print(f"not restored: {fault}", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
