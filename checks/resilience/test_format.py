"""format-1/ is a real run of version 0.1.0, on a busy host. Every later version has to read it as it is."""

import json
import shutil
from pathlib import Path
from statistics import geometric_mean

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.planning.selection import Selection
from tollgate.storage.stored_run import StoredRun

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
    assert (sniffer["proof"], sniffer["pairs"], sniffer["rules_loaded"]) == ("proven", 2, 3)


def test_its_request_can_still_be_planned(tollgate):
    result = tollgate("run", "--from", STORED, "--dry-run")
    assert result.status == 0, result.stderr
    assert "4 trials of 1 s" in result.stdout


def test_a_repeat_keeps_the_defaults_of_its_day(tmp_path):
    copy = shutil.copytree(STORED, tmp_path / "old")
    run = json.loads((copy / "run.json").read_text())
    run["parameters"] |= {"netperf-rr.size": [77], "netperf-rr.since_removed": [1]}
    (copy / "run.json").write_text(json.dumps(run))
    plan = Selection(Catalogue(), StoredRun(copy).from_copies(), {})
    assert plan.parameters["netperf-rr.size"] == [77]
