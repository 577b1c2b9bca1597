"""--resume, --from and --shard, on real runs."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from support.processes import eventually
from tollgate_analysis import folder

pytestmark = pytest.mark.live

SHORT = ("--workload", "netperf-rr", "--duration", 1)
FILES = {
    "nix/mine.nix": "{ defences.mine = import ../parts; }\n",
    "parts/default.nix": """{
      variantOf = "sniffer";
      description = builtins.readFile ./words.txt;
      files."note.txt" = ./note.txt;
    }""",
    "parts/words.txt": "The sniffer, renamed",
    "parts/note.txt": "a file for the role\n",
    "my rules.rules": 'drop tcp any any -> any any (content:"forbidden"; sid:1;)\n',
}


@pytest.fixture(scope="module")
def interrupted(module_tollgate):
    """A run with the user's own files, ended by a scheduler's signal after its first trial."""
    for name, text in FILES.items():
        (file := module_tollgate.cwd / "lab" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    (module_tollgate.cwd / "lab/parts/unrelated.txt").write_text("private")
    out = module_tollgate.cwd / "results/run-1"
    files = ("--with", "lab/nix/mine.nix", "--set", "mine.rules=lab/my rules.rules")
    with module_tollgate.start("run", "container/mine", *SHORT, "--trials", 1, *files) as run:
        lines = out / "trials.jsonl"
        eventually(lambda: run.poll() is not None or (lines.exists() and lines.read_text()), 900)
        run.send_signal(signal.SIGTERM)
        stderr = run.communicate()[1]
    assert run.returncode == 130, stderr
    assert "tollgate run --resume --out results/run-1" in stderr
    return out


def test_inputs_hold_every_file_that_nix_read_and_no_other(interrupted):
    copies = interrupted / "inputs"
    found = {str(file.relative_to(copies)): file.read_text() for file in copies.rglob("*") if file.is_file()}
    assert found == FILES


def test_resume_refuses_a_changed_input_and_other_options(module_tollgate, interrupted):
    before = (interrupted / "trials.jsonl").read_text()
    (note := module_tollgate.cwd / "lab/parts/note.txt").write_text("edited")
    changed = module_tollgate("run", "--resume")
    note.write_text(FILES["parts/note.txt"])
    assert changed.status == 2 and f"{note} has changed" in changed.stderr
    other = module_tollgate("run", "b3", "--resume", "--out", interrupted)
    assert other.status == 2 and "other options (configs" in other.stderr
    assert "leave out --trials" in module_tollgate("run", "--resume", "--trials", 9).stderr
    assert (interrupted / "trials.jsonl").read_text() == before


def test_resume_refuses_another_kit(tollgate, interrupted):
    copy = shutil.copytree(interrupted, tollgate.cwd / "copy")
    run = json.loads((copy / "run.json").read_text())
    run["kit"]["hash"] = "0" * 64
    (copy / "run.json").write_text(json.dumps(run))
    result = tollgate("run", "--resume", "copy")
    assert result.status == 2 and "the kit has changed" in result.stderr


def test_resume_cuts_a_torn_line_and_completes_the_pair(tollgate, interrupted):
    copy = shutil.copytree(interrupted, tollgate.cwd / "copy")
    (first,) = folder.read(copy)[1]
    with (copy / "trials.jsonl").open("a") as file:
        file.write('{"cell":"contai\0\0\0')
    assert tollgate("run", "--resume", "--out", copy).status == 0
    kept, baseline, defended = folder.read(copy)[1]
    assert kept == first
    assert (baseline.kind, defended.kind) == ("baseline", "defence")
    assert baseline.boot == defended.boot != first.boot


def test_from_needs_nothing_but_the_folder(module_tollgate, tollgate, interrupted):
    copy = shutil.copytree(interrupted, tollgate.cwd / "copy")
    away = (module_tollgate.cwd / "lab").rename(module_tollgate.cwd / "away")
    try:
        result = tollgate("run", "--from", copy, "--out", "again")
    finally:
        away.rename(module_tollgate.cwd / "lab")
    assert result.status == 0, result.stderr
    (old, _), (new, trials) = folder.read(copy), folder.read(tollgate.cwd / "again")
    assert (new.inputs, new.seed, new.parameters) == (old.inputs, old.seed, old.parameters)
    assert [trial.rules.loaded for trial in trials if trial.rules] == [1]
    assert "Against the original" in result.stdout and "cannot tell: 1" in result.stdout
    for measured in (copy, "again"):
        verified = tollgate("verify", measured)
        assert verified.status == 0, verified.stdout

    (copy / "inputs/my rules.rules").write_text("")
    assert "is not the file that the run stored" in tollgate("run", "--from", copy).stderr


def test_two_shards_take_turns_and_merge_into_one_report(tollgate):
    plan = ("run", "b3", *SHORT, "--trials", 1, "--set", "rules.count=1,2")
    runs = [tollgate.start(*plan, "--shard", f"{i}/2", "--out", f"shard-{i}") for i in (1, 2)]
    stderr = "".join(run.communicate()[1] for run in runs)
    assert [run.returncode for run in runs] == [0, 0], stderr
    assert "Waiting for another run to end: tollgate run" in stderr
    (one, first), (two, second) = (folder.read(tollgate.cwd / f"shard-{i}") for i in (1, 2))
    assert (one.id, one.shard, two.shard) == (two.id, "1/2", "2/2")
    assert first[-1].started < second[0].started or second[-1].started < first[0].started

    costs = json.loads(tollgate("report", "shard-1", "shard-2", "--json").stdout)["costs"]
    assert [row["pairs"] for row in costs if row["config"] == "b3"] == [1, 1]


FULL_DISK = """
mkdir disk; mount -t tmpfs -o size=16m tmpfs disk
"$@" 2> first.log &
until [ -e disk/out/run.json ] || ! kill -0 $!; do sleep 0.1; done
cat /dev/zero > disk/filler
wait $!; echo $? > status; cp disk/out/trials.jsonl first.jsonl
rm disk/filler
"$@" && cp -r disk/out out
"""


def test_a_full_disk_loses_no_trial(tollgate):
    run = (
        sys.executable,
        "-m",
        "tollgate",
        "run",
        "b1",
        *SHORT,
        "--trials",
        2,
        "--out",
        "disk/out",
        "--resume",
    )
    namespace = ["unshare", "--mount", "--map-root-user"] if os.geteuid() else ["unshare", "--mount"]
    if subprocess.run([*namespace, "true"]).returncode:
        pytest.skip("this host allows no user namespaces")
    script = [*namespace, "sh", "-c", FULL_DISK, "sh", *map(str, run)]
    done = subprocess.run(script, cwd=tollgate.cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    log = (tollgate.cwd / "first.log").read_text()
    assert (tollgate.cwd / "status").read_text() == "1\n"
    assert "No space left on device" in log and "--resume" in log and "Traceback" not in log
    first = (tollgate.cwd / "first.jsonl").read_text()
    assert first.count("\n") == 1
    assert (tollgate.cwd / "out/trials.jsonl").read_text().startswith(first)
    assert [trial.trial for trial in folder.read(tollgate.cwd / "out")[1]] == [1, 2]
