"""`tollgate verify`, on folders that the real store wrote."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from analysis import simulation
from tollgate.catalogue.loader import Catalogue
from tollgate.commands.verify import command
from tollgate.measuring import latencies, outcome
from tollgate.model.plan import Inputs
from tollgate.storage import store
from tollgate.testbed.node import Output
from tollgate_analysis import export
from tollgate_analysis.records import Metric

CHECKS = Path(__file__).parents[1]
RAW = "raw/none/1"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    workload = Catalogue().all.workloads["redis"]
    output = Output(0, (CHECKS / "workloads/outputs/redis.txt").read_bytes().decode(), "", 1.1)
    cpu = Metric(role="testbed", metric="cpu_total", value=1.25, unit="s")
    fields = {
        "metrics": [*outcome.read(workload, output, 1), cpu],
        "latencies": latencies.read(workload.latencies, output.stdout),
    }
    trials = [
        simulation.trial(simulation.Setup("container/none", fields=fields), "redis", n, 1) for n in (1, 2)
    ]
    inputs = Inputs(Path("/"), {"my.rules": b"# none\n"}, frozenset())
    run = simulation.run(trials, inputs=inputs.digests)
    with store.create(tmp_path_factory.mktemp("verify") / "run", run, inputs) as writing:
        for trial in trials:
            writing.append(trial, outcome.raw_files(workload, output, 1) | {"server.log": "ready\n"})
    export.results_csv(writing.folder)
    return writing.folder


@pytest.fixture
def path(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "copy")


def verify(path):
    result = CliRunner().invoke(command, [str(path)], catch_exceptions=False)
    return result.exit_code, result.output


def edit(file, old, new):
    assert old in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old, new, 1))


def test_an_untouched_folder_passes_and_says_what_that_does_not_show(path):
    status, said = verify(path)
    assert status == 0, said
    assert "No difference in 2 trials and 1 input" in said and "for 2 valid trials" in said
    assert "not a signature" in said


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        (
            "trials.jsonl",
            b"47318.43",
            b"236592.15",
            "line 1 (b1, redis, block 1): rate is 236592.15, but the tool",
        ),
        ("trials.jsonl", b":1.25", b":0.25", "testbed cpu_total is 0.25, but the copy in raw/ has 1.25"),
        ("trials.jsonl", b'"valid":true', b'"valid":false', "valid is False, but the copy in raw/ has True"),
        ("trials.jsonl", b'"proven"', b'"probed"', "proof.status is probed"),
        ("trials.jsonl", b'"counts":[', b'"counts":[9', "the histogram of latencies is not"),
        ("trials.jsonl", b'"unit":"1/s"', b'"unit":"1/ms"', "its metrics are not those of the copy"),
        ("trials.jsonl", RAW.encode(), b"../..", "its raw data is outside the results folder"),
        ("trials.jsonl", b"raw/none/2", RAW.encode(), "it has the raw data of line 1"),
        ("trials.jsonl", b"{", b"", "line 1, is not a trial"),
        ("run.json", b'"cores": 8', b'"cores": 2', "run.json: host.cores is 2, but the copy in raw/ has 8"),
        ("inputs/my.rules", b"none", b"some", "inputs/my.rules does not match its hash."),
        ("inputs/my.rules", b"\n", b"\r\n", "its line endings were converted"),
        (f"{RAW}/client.out", b"47318.43", b"7318.43", "the tool's output gives 7318.43"),
        (f"{RAW}/server.log", b"ready", b"", f"{RAW}/server.log does not match its hash"),
        (f"{RAW}/reading.json", b"{", b"", f"{RAW}/reading.json does not match its hash"),
        (f"{RAW}/trial.json.gz", b"\x1f\x8b", b"", "trial.json.gz is missing or damaged"),
        ("results.csv", b"47318.43", b"236592.15", "(b1, redis, 1, client, rate): the value is not"),
    ],
)
def test_an_edit_is_found_and_named(path, name, old, new, says):
    edit(path / name, old, new)
    status, said = verify(path)
    assert (status, says in said) == (1, True), said


def test_an_edit_to_both_the_trial_and_the_tools_output_is_found(path):
    for name in ("trials.jsonl", f"{RAW}/client.out", "results.csv"):
        edit(path / name, b"47318.43", b"97318.43")
    assert "client rate is 97318.43, but the copy in raw/ has 47318.43" in verify(path)[1]


@pytest.mark.parametrize("name", ["inputs/my.rules", f"{RAW}/client.out", "raw/run.json.gz"])
def test_a_missing_file_is_named(path, name):
    (path / name).unlink()
    status, said = verify(path)
    assert (status, f"{name} is missing" in said) == (1, True)


def test_a_deleted_trial_is_found_or_leaves_the_run_unfinished(path):
    (path / "trials.jsonl").write_text((path / "trials.jsonl").read_text().partition("\n")[2])
    (path / "results.csv").unlink()
    assert f"{RAW} holds a trial that trials.jsonl lacks" in verify(path)[1]
    shutil.rmtree(path / RAW)
    assert "it has 1 of its 2 planned trials" in verify(path)[1]


def test_records_as_an_editor_saves_them_still_pass(path):
    for name in ("trials.jsonl", "run.json"):
        (path / name).write_bytes(b"\xef\xbb\xbf" + (path / name).read_bytes().replace(b"\n", b"\r\n"))
    assert verify(path)[0] == 0


def test_format_1_is_read_again_with_the_readers_of_its_day(tmp_path):
    path = shutil.copytree(CHECKS / "resilience/format-1", tmp_path / "old")
    status, said = verify(path)
    assert (status, "for 4 valid trials" in said, "those were not checked" in said) == (0, True, True)
    edit(path / "trials.jsonl", b"9063.463", b"45317.315")
    status, said = verify(path)
    assert (status, "rate is 45317.315, but the tool's output gives 9063.463" in said) == (1, True)
    edit(path / "trials.jsonl", b'"workload":"netperf-rr"', b'"workload":"mine"')
    status, said = verify(path)
    assert (status, "Not checked: 1 trial of mine" in said) == (3, True)
