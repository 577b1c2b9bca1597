"""format-1/ is a real run of version 0.1.0, on a busy host. Every later version has to read it as it is."""

import json
import shutil
from pathlib import Path
from statistics import geometric_mean

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.errors import UsageError
from tollgate.planning.selection import Selection
from tollgate.storage.stored_run import StoredRun
from tollgate_analysis import completeness, folder, migration
from tollgate_analysis.records import Link, Metric, Proof

STORED = Path(__file__).with_name("format-1")


def test_the_released_format_still_gives_its_figures(tollgate):
    copy = shutil.copytree(STORED, tollgate.cwd / "old")
    rates = {
        (trial["config"], trial["trial"]): metric["value"]
        for trial in map(json.loads, (copy / "trials.jsonl").read_text().splitlines())
        for metric in trial["metrics"]
        if (metric["role"], metric["metric"]) == ("client", "rate")
    }
    costs = json.loads(tollgate("report", copy, "--json").stdout)["costs"]
    (sniffer,) = (row for row in costs if row["config"] == "b3")
    assert sniffer["ratio"] == pytest.approx(
        geometric_mean(rates["b3", n] / rates["b1", n] for n in (1, 2)), 1e-4
    )
    assert (sniffer["proof"], sniffer["pairs"], sniffer["rules_loaded"]) == ("probed", 2, 3)


def test_an_old_trial_opens_whole_and_claims_no_proof_that_it_did_not_run():
    run, trials = folder.read(STORED)
    assert run.format == 1
    for line, trial in zip((STORED / "trials.jsonl").read_text().splitlines(), trials, strict=True):
        stored, opened = json.loads(line), trial.model_dump(exclude_unset=True)
        if trial.config == "b3":
            assert "flows were not tested" in opened["proof"].pop("summary")
            stored["proof"]["status"] = "probed"
        assert opened == stored
        assert (trial.valid, trial.hits) == (True, None)


@pytest.mark.parametrize(
    ("defence", "kind", "counter", "before", "after"),
    [
        ("a", "alerts-marker", "defence_bytes", "proven", "probed"),
        ("a+b", "limits-rate+blocks-marker", "defence_b_bytes", "proven", "probed"),
        ("a", "commands", "defence_packets", "proven", "probed"),
        ("a", "commands", None, "proven", "proven"),  # on a local workload
        ("a", "blocks-port", "defence_packets", "proven", "probed"),
        ("a", "blocks-port", "defence_bytes", "proven", "proven"),
        ("a", "no-clear-text", "defence_bytes_whole_trial", "proven", "proven"),
        ("a+b", "passes+blocks-port", "defence_a_bytes", "proven", "probed"),
        ("a+b", "confines+blocks-port", "defence_b_bytes", "proven", "proven"),
        ("a", "limits-rate", "defence_packets", "proven", "proven"),
        ("a", "blocks-marker", "defence_bytes", "failed", "failed"),
    ],
)
def test_which_old_proofs_are_only_probed(defence, kind, counter, before, after):
    trial = folder.read(STORED)[1][1]
    fields = {
        "defence": defence,
        "proof": Proof(kind=kind, status=before, checks=trial.proof.checks if counter else []),
        "metrics": [Metric(role="security", metric=counter, value=1, unit="1")] if counter else [],
    }
    assert migration.trial_from_format_1(trial.model_copy(update=fields)).proof.status == after


def test_an_old_link_sweep_gets_back_the_links_that_run_json_left_out(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "old")
    (copy / "trials.jsonl").write_text(
        (STORED / "trials.jsonl").read_text().replace('"mtu":1500', '"mtu":9000', 1)
    )
    assert folder.read(copy)[0].links == {"b1": [Link(mtu=9000), Link()], "b3": [Link()]}


def test_an_old_run_is_not_resumed_with_todays_proofs():
    old = StoredRun(STORED)
    with pytest.raises(UsageError, match="the results format has changed, from 1 to 2"):
        old.require_unchanged(old.run.model_copy(update={"format": 2}))


def test_the_old_folder_is_finished_until_it_loses_a_trial(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "old")
    assert completeness.gaps([folder.load(copy)]) == []
    (copy / "trials.jsonl").write_text("".join((copy / "trials.jsonl").read_text().splitlines(True)[:3]))
    assert completeness.gaps([folder.load(copy)]) == [
        "The run is unfinished: it has 3 of its 4 planned trials."
    ]


def test_its_request_can_still_be_planned(tollgate):
    result = tollgate("run", "--from", STORED, "--dry-run")
    assert result.status == 0, result.stderr
    assert "4 trials of 1 s" in result.stdout


def test_a_part_of_it_can_be_planned_with_other_trials(tollgate):
    result = tollgate("run", "--from", STORED, "b1", "--workload", "netperf-rr", "--trials", 3, "--dry-run")
    assert ("3 trials of 1 s" in result.stdout, "sniffer" in result.stdout) == (True, False), result.stderr


def test_a_repeat_keeps_the_defaults_of_its_day(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "old")
    run = json.loads((copy / "run.json").read_text())
    run["parameters"] |= {"netperf-rr.size": [77], "netperf-rr.since_removed": [1]}
    (copy / "run.json").write_text(json.dumps(run))
    plan = Selection(Catalogue(), StoredRun(copy).from_copies(), {})
    assert plan.parameters["netperf-rr.size"] == [77]
