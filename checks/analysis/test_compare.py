"""The gate."""

import json

import pytest
from analysis.simulation import SIX_TOOLS, Setup, host, trials, write
from click.testing import CliRunner

from analysis import reading
from tollgate.commands.compare import command
from tollgate_analysis import gate, study
from tollgate_analysis.records import KitInfo, Link, Proof


def measured(level=0.5, machine=1, params=None, **options):
    setups = [Setup("container/none", machine), Setup("container/sniffer", level * machine, params or {})]
    return trials(setups, **{"noise": 0.005} | options)


def compare(old, new, **run):
    sources = [study.of([folder]).sets[0] for folder in (reading.folder(old), reading.folder(new, **run))]
    return gate.between(*sources, 0.05)


@pytest.mark.parametrize(
    ("new", "code"),
    [
        ({}, 0),
        ({"machine": 0.3}, 0),
        ({"level": 0.7}, 0),
        ({"level": 0.45}, 1),
        ({"level": 0.45, "machine": 3}, 1),
        ({"noise": 0.3}, 3),
        ({"blocks": 1}, 3),
        ({"workloads": ["redis"]}, 3),
    ],
)
def test_exit_codes(tmp_path, new, code):
    folders = write(tmp_path / "old", measured()), write(tmp_path / "new", measured(seed=2, **new))
    result = CliRunner().invoke(command, [*map(str, folders), "--json"])
    assert (result.exit_code, gate.EXIT_CODES[json.loads(result.stdout)["verdict"]]) == (code, code)


@pytest.mark.parametrize(("threshold", "code"), [("5%", 1), ("20%", 0), ("0.05", 2), ("-5%", 2), ("nan%", 2)])
def test_the_threshold_is_a_percentage(tmp_path, threshold, code):
    folders = write(tmp_path / "old", measured()), write(tmp_path / "new", measured(0.45, seed=2))
    assert CliRunner().invoke(command, [*map(str, folders), f"--threshold={threshold}"]).exit_code == code


def test_a_longer_time_is_the_regression():
    short, long = (measured(level, workloads=["unpack"]) for level in (2, 2.2))
    assert (compare(short, long).verdict, compare(long, short).verdict) == (gate.REGRESSION, gate.WITHIN)
    assert compare(short, long).changes[0].slowdown.value == pytest.approx(1.1)


def test_six_comparisons_right_at_the_threshold_raise_few_alarms():
    options = {"workloads": SIX_TOOLS, "noise": 0.05}
    verdicts = [
        compare(measured(seed=seed, **options), measured(0.5 / 1.05, seed=1000 + seed, **options)).verdict
        for seed in range(200)
    ]
    assert verdicts.count(gate.REGRESSION) <= 15  # 10 expected; 53 without the correction


def test_markdown_lists_what_differed():
    old, new = measured(params={"rules.count": 1000}), measured(0.4, params={"rules.count": 2000})
    kit = KitInfo(source="debian", hash="k1", revision=None, versions={"suricata": "9|<b>"})
    text = compare(old, new, kit=kit, host=host("h2"), inputs={}).as_markdown()
    assert text.startswith("### Tollgate: regression (threshold 5%)")
    for line in (
        "parameter rules.count | 1000 | 2000",
        r"suricata | 8.0.1 | 9\|\<b\>",
        "host | h1 | h2",
        "input rules.rules",
        "+25.0%",
    ):
        assert line in text


def test_sweep_points_are_compared_one_by_one():
    def sweep(*levels):
        points = [Setup("container/sniffer", level, {"rules.count": n}) for n, level in enumerate(levels)]
        return trials([Setup("container/none"), *points], noise=0.005)

    changes = compare(sweep(0.9, 0.5), sweep(0.9, 0.4)).changes
    assert [change.verdict for change in changes] == [gate.WITHIN, gate.REGRESSION]


@pytest.mark.parametrize("what", ["proof", "workload"])
def test_a_failed_trial_never_passes(what):
    proof = Proof(kind="blocks-marker", status="failed", cut_short=what == "workload")
    failed = {"valid": False, "proof": proof}
    new = reading.changed(measured(), {"config": "b3", "trial": 2}, **failed)
    [change] = compare(measured(), new).changes
    assert (change.verdict, change.remark) == (gate.UNCLEAR, f"the {what} failed in 1 new trial")


def test_an_interrupted_run_does_not_pass_for_what_it_missed():
    old = trials(
        [Setup("container/none"), Setup("container/sniffer", 0.5), Setup("container/suricata", 0.1)],
        noise=0.005,
    )
    assert compare(old, measured()).verdict == gate.WITHIN
    assert compare(old, measured(), links=dict.fromkeys(["b1", "b2", "b3"], Link())).verdict == gate.UNCLEAR


def test_an_emulated_run_is_not_compared_with_a_real_one():
    kvm, tcg = (reading.changed(measured(), {}, accelerator=name) for name in ("kvm", "tcg"))
    assert compare(kvm, tcg).verdict == gate.UNCLEAR


def test_stopping_fewer_markers_is_a_regression():
    old, new = (measured(share, workloads=["efficacy"]) for share in (1, 0.8))
    assert (compare(old, new).verdict, compare(old, old).verdict) == (gate.REGRESSION, gate.WITHIN)
