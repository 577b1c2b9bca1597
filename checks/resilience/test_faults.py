"""Kills a part of a run at a seeded moment. TOLLGATE_FAULTS=100 tries that many; one in 20 is in VMs."""

import os
import random
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import processes
from support.processes import eventually
from tollgate.errors import NodeError
from tollgate.testbed.namespaces import RunNamespaces
from tollgate_analysis import folder

pytestmark = pytest.mark.live

MOMENTS = int(os.environ.get("TOLLGATE_FAULTS", "3"))
VICTIMS = (*("harness", "defence", "agent") * 3, "vm", *("interrupt", "defence", "agent") * 3, "harness")
IS = {
    "agent": lambda process: process.program.startswith("python") and "tollgate_agent" in process.words,
    "defence": lambda process: process.program == "tollgate-sniffer" and "--queue" in process.words,
    "vm": lambda process: process.program.startswith("qemu-system"),
}


def host_state():
    return {
        "links": socket.if_nameindex(),
        "mounts": Path("/proc/self/mountinfo").read_text(),
        "cgroups": sorted(parent for parent, _, _ in os.walk("/sys/fs/cgroup") if "tollgate" in parent),
    }


def send(pid, number):
    """Whether the process was still there. In a testbed that was made with sudo, it is root's."""
    try:
        os.kill(pid, number)
    except PermissionError:
        return subprocess.run(["sudo", "kill", f"-{number:d}", str(pid)]).returncode == 0
    except ProcessLookupError:
        return False
    return True


def strike(run, victim, chance):
    """The run's processes at that moment, and whether a container's load was under way."""
    found = processes.below(run.pid)
    targets = [process.pid for process in found if IS[victim](process)] if victim in IS else [run.pid]
    if not targets:
        return None
    loaded = any(process.program == "h2load" and process.alive for process in found)
    hit = send(chance.choice(targets), signal.SIGINT if victim == "interrupt" else signal.SIGKILL)
    return (found, loaded) if hit else None


@pytest.mark.parametrize("seed", range(MOMENTS))
def test_a_killed_part_leaves_true_results_and_a_clean_host(tollgate, seed, record_property):
    chance, victim = random.Random(seed), VICTIMS[seed % len(VICTIMS)]
    config, span = ("b7", 25) if victim == "vm" else ("b3", 1.5 if victim == "defence" else 4)
    out, before = tollgate.cwd / "out", host_state()
    lines = out / "trials.jsonl"
    command = ("run", config, "--workload", "http-rate", "--trials", 1, "--duration", 1, "--seed", seed)
    command += ("--set", "rules.count=10", "--out", out, "--resume")

    def present():
        return any(map(IS["defence" if victim == "defence" else "agent"], processes.below(run.pid)))

    with tollgate.start(*command, stdout=subprocess.DEVNULL) as run:
        assert eventually(lambda: present() or run.poll() is not None, 900)
        # Time spent waiting for another run does not count.
        if seed % 5:
            eventually(lambda: lines.exists() or run.poll() is not None, 900)
        time.sleep(chance.uniform(0, span))
        earlier = lines.read_text().count("\n") if lines.exists() else 0
        struck = run.poll() is None and strike(run, victim, chance)
        stderr = run.communicate(timeout=300)[1]
    assert "Traceback" not in stderr, stderr
    found, loaded = struck or ([], False)
    record_property("fault", f"{victim}, {'under load' if loaded else 'struck' if struck else 'too late'}")

    eventually(lambda: not any(process.alive for process in found), 20)
    assert [process.words for process in found if process.alive] == []
    assert host_state() == before
    for sweeper in (process for process in found if process.program == "sh" and "rm -rf" in process.words[2]):
        assert not any(Path(path).exists() for path in sweeper.words[4:6])

    kept = folder.read(out)[1] if (out / "run.json").exists() else []
    if loaded and victim in IS:
        assert not all(trial.valid for trial in kept[earlier:]), "a trial outlived a part of its testbed"
    if victim not in IS:
        assert all(trial.valid for trial in kept), stderr

    resumed = tollgate(*command)
    trials = folder.read(out)[1]
    assert trials[: len(kept)] == kept
    assert resumed.status == int(any(not trial.valid for trial in trials)), resumed.stderr
    assert (out / "report.html").exists()
    for trial in (trial for trial in trials if trial.valid):
        assert trial.seconds >= 1
        assert trial.proof.status == "proven" and all(check.passed for check in trial.proof.checks)
    if resumed.status == 0:
        boots = [{trial.boot for trial in trials if trial.kind == kind} for kind in ("baseline", "defence")]
        assert boots[0] & boots[1]


def test_losing_the_hosts_agent_is_named_as_the_cause():
    with pytest.raises(NodeError, match="the host role has ended"), ExitStack() as stack:
        namespaces = RunNamespaces(stack)
        agent = next(filter(IS["agent"], processes.below(os.getpid())))
        assert send(agent.pid, signal.SIGKILL)
        assert eventually(lambda: not namespaces.scratch.exists())
        stack.enter_context(namespaces.boot())
