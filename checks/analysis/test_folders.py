"""Reading folders, good and bad, and what may be pooled."""

import subprocess
import sys

import pytest
from analysis.simulation import RULES, Setup, host, trials, write

from analysis import reading
from tollgate_analysis import ResultsError, folder, study
from tollgate_analysis.records import KitInfo, Placement
from tollgate_analysis.report import Report

PAIR = [Setup("container/none"), Setup("container/sniffer", 0.5)]
TRIALS = trials(PAIR, blocks=3)


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "run", TRIALS)


def edit(file, change):
    file.write_bytes(change(file.read_bytes()))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("run.json", lambda text: text[:100], "half-written"),
        ("run.json", lambda text: b"", "half-written"),
        ("run.json", lambda text: b'{"name": "other"}', "not written by Tollgate"),
        ("run.json", lambda text: b"[]", "not written by Tollgate"),
        ("run.json", lambda text: text.replace(b'"format": 2', b'"format": 3'), "newer results format 3"),
        ("run.json", lambda text: text.replace(b'"seed"', b'"deed"'), "seed: Field required"),
        ("trials.jsonl", lambda text: b"{\n" + text, "line 1"),
        ("trials.jsonl", lambda text: text + b"{}\n", "line 7, is not a trial: cell"),
        ("trials.jsonl", lambda text: b"", "no finished trial"),
    ],
)
def test_a_damaged_folder_is_refused_with_the_cause(path, name, change, cause):
    edit(path / name, change)
    with pytest.raises(ResultsError, match=cause):
        study.load([path])


def test_a_path_that_is_no_results_folder_is_refused_with_the_cause(path):
    (path / "empty").mkdir()
    causes = {
        path / "absent": "does not exist",
        path / "empty": "is empty",
        path / "run.json": "is a file",
        path.parent: "but holds some",
    }
    for wrong, cause in causes.items():
        with pytest.raises(ResultsError, match=cause):
            folder.read(wrong)


@pytest.mark.parametrize("tail", [b"", b"\xc3", b"\0" * 64])
def test_a_torn_last_line_loses_only_that_trial(path, tail):
    edit(path / "trials.jsonl", lambda text: text[:-40] + tail)
    assert folder.read(path)[1] == TRIALS[:-1]
    assert "cut short" in Report(study.load([path])).caveats[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.rstrip(),
    ],
)
def test_files_as_an_editor_saves_them_read_the_same(path, change):
    clean = folder.read(path)
    for name in ("run.json", "trials.jsonl"):
        edit(path / name, change)
    assert folder.read(path) == clean


def test_nothing_counts_twice(path):
    edit(path / "trials.jsonl", lambda text: text * 2)
    assert folder.read(path)[1] == TRIALS
    with pytest.raises(ResultsError, match="the same run"):
        study.load([path, path])


def test_like_runs_are_pooled_and_paired_within_their_own_folder():
    slower = trials([Setup(setup.name, setup.level / 10) for setup in PAIR], blocks=3, noise=1e-5)
    faster = trials(PAIR, blocks=3, noise=1e-5)
    report = Report(study.of([reading.folder(faster[1:]), reading.folder(slower, id="run-2")]))
    cost = reading.row(report, "costs", config="b3")
    assert (cost["pairs"], cost["ratio_low"], cost["ratio_high"]) == pytest.approx((5, 0.5, 0.5), rel=1e-3)
    assert "pools 2 folders" in report.caveats[0]


OTHER_RULES = reading.changed(TRIALS, {"config": "b3"}, rules=RULES.model_copy(update={"digest": "bbbb"}))


@pytest.mark.parametrize(
    ("found", "run", "cause"),
    [
        (TRIALS, {"host": host("h2")}, "host"),
        (TRIALS, {"kit": KitInfo(source="nix", hash="k2", revision=None, versions={})}, "kit"),
        (TRIALS, {"accelerator": "tcg"}, "accelerator"),
        (TRIALS, {"inputs": {"rules.rules": "2" * 64}}, "input rules.rules"),
        (TRIALS, {"parameters": {"sniffer.queues": [2]}}, "parameter sniffer.queues"),
        (OTHER_RULES, {}, "rules of b3"),
    ],
)
def test_unlike_runs_stand_side_by_side(found, run, cause):
    usual = {"accelerator": "kvm", "parameters": {"sniffer.queues": [1]}}
    report = Report(
        study.of([reading.folder(TRIALS, **usual), reading.folder(found, id="run-2", **usual | run)])
    )
    assert [cost["pairs"] for cost in report.tables["costs"].records] == [0, 3, 0, 3]
    assert report.caveats == [f"Not pooled: set 2 differs from set 1 in {cause}."]


@pytest.mark.parametrize(
    ("change", "sets"), [({"cpus": {"security": [7]}}, 1), ({"exclusive": False}, 2), ({"numa_nodes": 2}, 2)]
)
def test_runs_are_pooled_only_if_their_roles_were_placed_alike(change, sets):
    usual = Placement(cpus={"security": [1]}, exclusive=True, sockets=1, numa_nodes=1, l3_caches=1)
    runs = [
        reading.folder(reading.changed(TRIALS, {}, placement=placement), id=str(n))
        for n, placement in enumerate([usual, usual.model_copy(update=change)])
    ]
    report = Report(study.of(runs))
    assert len(report.study.sets) == sets
    assert "each role on cores of its own, 1 socket" in report.tables["provenance"].as_markdown()


def test_shards_merge_and_a_missing_one_is_named():
    other = trials([Setup("container/none", 0.5), Setup("container/suricata", 0.05)], noise=1e-5)
    shards = [reading.folder(TRIALS, shard="1/3"), reading.folder(other, shard="3/3", host=host("h2"))]
    report = Report(study.of(shards))
    assert reading.row(report, "costs", config="b2")["ratio"] == pytest.approx(0.1, rel=1e-3)
    assert reading.row(report, "costs", config="b3")["pairs"] == 3
    assert "only 2 of its 3 shards" in report.gaps[-1]


def test_what_the_harness_imports_early_is_free_of_numpy():
    modules = "tollgate_analysis.folder, tollgate.commands.report, tollgate.commands.compare"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'numpy' not in sys.modules"], check=True
    )


def test_shards_that_hold_one_point_each_make_one_sweep():
    def shard(index, rules, level):
        found = trials([PAIR[0], Setup("container/sniffer", level, {"rules.count": rules})])
        return reading.folder(found, shard=f"{index}/2", inputs={f"{rules}.rules": "1"})

    (figure,) = Report(study.of([shard(1, 10, 0.9), shard(2, 100, 0.5)])).figures["sweeps"]
    assert [x for x, _ in figure.panels[0].curves[1].points] == [10, 100]
