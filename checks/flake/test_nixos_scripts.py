"""The NixOS tests' own verdicts. checks/lint lints and type-checks their scripts."""

import json
import runpy
from pathlib import Path

import pytest

from tollgate_analysis.records import Check, Proof, Trial

SCRIPTS = Path(__file__).parents[1] / "nixos"
assert_proven = runpy.run_path(str(SCRIPTS / "measure.py"))["assert_proven"]
STOPPED = Check(name="marked probe is stopped", passed=True)


def line(config="b2", valid=True, status="proven", checks=(STOPPED,)):
    proof = Proof(kind="blocks-marker", status=status, checks=list(checks))
    trial = Trial.model_construct(cell=config, config=config, trial=1, valid=valid, reason="why", proof=proof)
    return json.dumps(trial.model_dump(exclude_unset=True)) + "\n"


def test_proven_trials_pass():
    assert assert_proven(line("b1") + line(), "b2") is None


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "no trial of b2"),
        (line("b1"), "no trial of b2"),
        (line() + line("b1", valid=False), "b1, trial 1: why"),
        (line(status="unproven"), "is unproven"),
        (line(checks=[]), "checked nothing"),
        (line(checks=[STOPPED, Check(name="clean probe passes", passed=False)]), "clean probe passes"),
    ],
    ids=["empty", "baseline alone", "invalid", "unproven", "no check", "failed check"],
)
def test_anything_less_fails(lines, message):
    with pytest.raises(AssertionError, match=message):
        assert_proven(lines, "b2")


def test_the_report_check_wants_a_valid_figure_from_each_configuration(tmp_path):
    rows = ["config,valid,metric,value", "b1,true,rate,5", "b2,false,rate,5", "b3,true,rate,"]
    (tmp_path / "results.csv").write_text("\n".join(rows))
    with pytest.raises(SystemExit, match=r"no valid figure for b2, b3, b4$"):
        runpy.run_path(str(SCRIPTS / "tables.py"))["main"]("b1,b2,b3,b4", str(tmp_path))
