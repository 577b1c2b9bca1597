"""Times the commands that measure nothing, at a usual size and at ten times that. Run it on an idle machine.

checks/install/timing.py [WORD]: only the rows whose name holds WORD.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tollgate import tree
from tollgate.planning import rulegen

sys.path.insert(0, str(Path(__file__).parents[1] / "analysis"))
import simulation

TOLLGATE = [sys.executable, "-P", "-m", "tollgate"]
API = (
    "import sys; from tollgate_analysis import Results; r = Results(sys.argv[1]); r.costs(); r.measurements()"
)
# All that a run does before it boots.
PREPARE = """
import sys
from tollgate import cli
from tollgate.run import session
session.run = lambda selection, *_: session.prepare(selection) and 0
cli.main()
"""


def evict():
    """Drops the Python environment and the checkout from the page cache."""
    for top in {Path(sys.prefix), tree.ROOT}:
        for file in top.rglob("*"):
            if file.is_file():
                with file.open("rb") as opened:
                    os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def seconds(command):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, used = time.monotonic(), cpu()
    status = subprocess.run(list(map(str, command)), capture_output=True).returncode
    assert status in (0, 3), command
    return time.monotonic() - began, cpu() - used


def rows(folder):
    for words in (["--help"], ["list"], ["list", "redis"], ["doctor"], ["kit"], ["run", "all", "--dry-run"]):
        yield " ".join(words), [*TOLLGATE, *words]
    for scale in (1, 10):
        (rules := folder / f"{scale}.rules").write_text(rulegen.generate(1000 * scale, 1))
        yield f"sniffer --check, {1000 * scale} rules", [*TOLLGATE, "sniffer", "--rules", rules, "--check"]
        sweep = "redis.connections=" + ",".join(map(str, range(1, 10 * scale + 1)))
        run = ["run", "b2", "b3", "--workload", "redis", "--rules", rules, "--set", sweep]
        yield (
            f"run until it boots, {1000 * scale} rules, {10 * scale} points",
            [sys.executable, "-Pc", PREPARE, *run],
        )
        found = simulation.trials(simulation.eight(), ("iperf3-tcp", "redis"), 15 * scale, detail=True)
        old, new = (folder / f"{name}-{scale}" for name in ("old", "new"))
        simulation.write(old, found)
        simulation.write(new, found, id="new")
        yield f"report, {len(found)} trials", [*TOLLGATE, "report", old]
        yield f"compare, {len(found)} trials", [*TOLLGATE, "compare", old, new]
        yield f"Python API, {len(found)} trials", [sys.executable, "-Pc", API, old]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("| Command | Cold, s | Warm, s | Warm, CPU s |\n|---|--:|--:|--:|")
        for name, command in rows(Path(scratch)):
            if "".join(sys.argv[1:]) in name:
                evict()
                (cold, _), (warm, cpu) = seconds(command), seconds(command)
                print(f"| {name} | {cold:.2f} | {warm:.2f} | {cpu:.2f} |", flush=True)
