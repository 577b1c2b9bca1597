"""The gate."""

import json

import pytest
from analysis.simulation import RULES, SIX_TOOLS, Setup, host, trials, write
from click.testing import CliRunner

from analysis import reading, simulation
from tollgate.commands.compare import command
from tollgate_analysis import ResultsError, gate, study
from tollgate_analysis.records import KitInfo, Metric, Proof, RuleHit, Skipped


def measured(level=0.5, machine=1, params=None, **options):
    setups = [Setup("container/none", machine), Setup("container/sniffer", level * machine, params or {})]
    return trials(setups, **{"noise": 0.005} | options)


def compare(old, new, **run):
    return gate.between(study.of([reading.folder(old)]), study.of([reading.folder(new, **run)]), 0.05)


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
    text = " ".join(text.split())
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


def status(name, kind="blocks-marker"):
    return {"proof": Proof(kind=kind, status=name)}


def sweep(blocks=3):
    setups = [
        Setup(f"container/{name}", 0.5, {"rules.count": n})
        for name in ("sniffer", "suricata")
        for n in (1, 2)
    ]
    return trials([Setup("container/none"), *setups], ["redis", "fio"], blocks, noise=0.002)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "lost",
    [
        lambda trial: trial.trial == 3,
        lambda trial: (trial.trial, trial.config) == (3, "b2"),
        lambda trial: trial.config == "b2",
        lambda trial: trial.workload == "fio",
        lambda trial: trial.params.get("rules.count") == 2,
        lambda trial: True,
    ],
    ids=["a block", "a trial", "a configuration", "a workload", "a point", "everything"],
)
def test_an_interrupted_run_never_passes(tmp_path, version, lost):
    whole = sweep()
    plan = {"format": version, "request": {"workloads": ["redis", "fio"]}}
    plan |= {"planned": None} if version == 1 else {}
    old, new = (write(tmp_path / name, whole, **plan) for name in ("old", "new"))
    assert gate.compare(old, new).verdict == gate.WITHIN
    (new / "trials.jsonl").write_text("".join(f"{t.model_dump_json()}\n" for t in whole if not lost(t)))
    result = CliRunner().invoke(command, [str(old), str(new)])
    assert result.exit_code == 3
    assert "New run: The run is unfinished: it " in result.stdout


def test_a_run_that_ended_while_adding_blocks_is_unfinished():
    request = {"precision": 0.02}
    assert "--precision" in compare(measured(), measured(), request=request).unchecked[0]
    assert compare(measured(), measured(), request=request, precision="reached").verdict == gate.WITHIN


def test_shards_pass_only_all_together(tmp_path):
    for run in ("old", "new"):
        for n, workload in enumerate(("redis", "fio"), 1):
            write(tmp_path / run / str(n), measured(workloads=[workload]), shard=f"{n}/2", host=host(str(n)))
    for old in ("old", "old/1"):
        alone = gate.compare(tmp_path / old, tmp_path / "new/1")
        assert (alone.verdict, "only 1 of its 2 shards" in alone.as_markdown()) == (gate.UNCLEAR, True)
    assert gate.compare(tmp_path / "old/1", tmp_path / "new").verdict == gate.UNCLEAR
    together = gate.compare(tmp_path / "old", tmp_path / "new")
    assert (together.verdict, len(together.changes)) == (gate.WITHIN, 2)


def test_what_the_new_run_left_out_on_purpose_is_listed_and_what_it_skipped_does_not_pass():
    old = measured() + trials([Setup("container/suricata", 0.1)])
    narrower = compare(old, measured())
    assert narrower.verdict == gate.WITHIN
    assert narrower.unmatched == ["b2 suricata, iperf3-tcp: only in the old run"]
    skipped = [Skipped(config="b2", workload="iperf3-tcp", reason="needs KVM")]
    assert compare(old, measured(), skipped=skipped).verdict == gate.UNCLEAR


@pytest.mark.parametrize(
    ("before", "after", "remark"),
    [
        (status("proven"), status("unproven"), "it lost its proof: now unproven, was proven"),
        (status("proven"), status("bypassed"), "it lost its proof: now bypassed, was proven"),
        (status("proven"), status("probed"), "it lost its proof: now probed, was proven"),
        (status("probed"), status("bypassed"), "it lost its proof: now bypassed, was probed"),
        (status("proven"), status("proven", "passes"), "it lost its proof: now passes, was blocks-marker"),
        (status("probed"), status("proven"), "improved"),
        (status("bypassed"), status("bypassed"), "improved"),
        (status("unproven"), status("probed"), "improved"),
    ],
)
def test_a_defence_that_got_faster_by_losing_its_proof_does_not_pass(before, after, remark):
    old, new = (
        reading.changed(measured(n), {"config": "b3"}, **to) for n, to in ((0.5, before), (0.9, after))
    )
    result = compare(old, new)
    assert result.changes[0].remark == remark
    assert result.verdict == (gate.WITHIN if remark == "improved" else gate.UNCLEAR)
    (row,) = result.table.records
    assert (row["old_proof"], row["new_proof"]) == (before["proof"].status, after["proof"].status)


def test_an_added_defence_has_to_hold_its_proof():
    sound, broken = (
        measured() + trials([Setup("container/mine", fields=fields)])
        for fields in ({}, status("failed") | {"valid": False, "reason": "the marker arrived"})
    )
    assert compare(measured(), sound).verdict == gate.WITHIN
    result = compare(measured(), broken)
    assert result.verdict == gate.UNCLEAR
    assert "the proof failed in 5 new trials" in result.as_markdown()
    assert "the marker arrived" in result.as_markdown()


def hitting(level=0.5, alerts=0, drops=0, **fields):
    hits = [RuleHit(sid=77, message="DNS <query> for .com", alerts=alerts, drops=drops)]
    found = reading.changed(measured(level), {"config": "b3"}, hits=hits if alerts or drops else [], **fields)
    work = Metric(role="client", metric="requests", value=1000, unit="1")
    return [trial.model_copy(update={"metrics": [*trial.metrics, work]}) for trial in found]


def test_a_run_that_newly_alerts_is_never_plainly_improved():
    result = compare(hitting(), hitting(0.7, alerts=400))
    assert (result.verdict, result.changes[0].remark) == (gate.WITHIN, "new alerts from sid 77")
    text = result.as_markdown()
    assert text.startswith("### Tollgate: within the threshold, with new alerts")
    assert r"2,000 alerts from sid 77 (DNS \<query\> for .com)" in text
    assert [hit["alerts"] for hit in json.loads(result.as_json())["new_hits"]] == [2000]
    assert compare(hitting(alerts=400), hitting(0.7, alerts=410)).changes[0].remark == "improved"
    assert "the old run did not record" in compare(measured(), hitting(0.7, alerts=1)).changes[0].remark


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        (hitting(), hitting(drops=3, valid=False, reason="sid 77", **status("failed")), gate.REGRESSION),
        (measured(), hitting(drops=3, valid=False, reason="sid 77", **status("failed")), gate.REGRESSION),
        (hitting(alerts=3), hitting(0.9, drops=3), gate.REGRESSION),
        (hitting(drops=3), hitting(drops=30), gate.REGRESSION),
        (hitting(drops=3), hitting(drops=3), gate.WITHIN),
        (hitting(drops=3), hitting(), gate.WITHIN),
    ],
)
def test_newly_dropped_good_traffic_is_a_regression(old, new, verdict):
    result = compare(old, new)
    assert result.verdict == verdict
    assert ("newly dropped by sid 77" in result.as_markdown()) == (verdict == gate.REGRESSION)


@pytest.mark.parametrize(
    ("counter", "count", "verdict", "remark"),
    [
        (
            "defence_alerts_whole_trial",
            408,
            gate.WITHIN,
            "new alerts: 408 or more in each trial, was at most 8",
        ),
        ("defence_dropped", 408, gate.REGRESSION, "good traffic is newly dropped: 408 or more"),
        ("defence_dropped", 30, gate.WITHIN, "improved"),
    ],
)
def test_without_counts_by_rule_the_defences_totals_are_compared(counter, count, verdict, remark):
    def counting(level, value):
        total = Metric(role="security", metric=counter, value=value, unit="1")
        return [trial.model_copy(update={"metrics": [*trial.metrics, total]}) for trial in measured(level)]

    [change] = compare(counting(0.5, 8), counting(0.7, count)).changes
    assert (change.verdict, change.remark[: len(remark)]) == (verdict, remark)


def test_each_runs_warnings_are_repeated():
    old = reading.changed(measured(), {}, notes=["the host was busy"])
    new = reading.changed(measured(), {"config": "b3"}, rules=RULES.model_copy(update={"blocking": 0}))
    assert compare(old, new).warnings == [
        "Old run: All: the host was busy",
        "New run: b3 sniffer: no rule blocks: they only alert",
    ]


def test_an_emulated_run_is_not_compared_with_a_real_one():
    kvm, tcg = (reading.changed(measured(), {}, accelerator=name) for name in ("kvm", "tcg"))
    assert compare(kvm, tcg).verdict == gate.UNCLEAR


def test_stopping_fewer_markers_is_a_regression():
    old, new = (measured(share, workloads=["efficacy"]) for share in (1, 0.8))
    assert (compare(old, new).verdict, compare(old, old).verdict) == (gate.REGRESSION, gate.WITHIN)


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        ("--old b2 --new container/mine", 1, "+11.1%"),
        ("--old container/mine --new B2", 0, "improved"),
        ("--old b2 --new container/mine --threshold 15%", 0, "within"),
        ("--old b2 --new container/open", 3, "now bypassed, was proven"),
        ("--old b2 --new b3", 3, "b3 was not measured there"),
        ("--old b2", 2, "both --old CONFIG and --new CONFIG"),
    ],
)
def test_two_configurations_of_one_run_are_compared_block_by_block(tmp_path, arguments, code, says):
    setups = [Setup("container/suricata", 0.5), Setup("container/mine", 0.45), Setup("container/sniffer")]
    setups += [Setup("container/none"), Setup("container/open", 0.9, fields=status("bypassed"))]
    # The drift between blocks is far larger than the difference, which only pairing can see.
    found = [
        simulation.trial(setup, workload, block, 3**block * setup.level * (1 + 1e-6 * block * setup.level))
        for setup in setups
        for workload in ("redis", "fio")
        for block in (1, 2, 3)
        if (setup.name, workload) != ("container/sniffer", "fio")
    ]
    result = CliRunner().invoke(command, [str(write(tmp_path / "run", found)), *arguments.split()])
    assert (result.exit_code, says in result.output) == (code, True), result.output


def test_a_configuration_is_not_compared_with_itself(tmp_path):
    with pytest.raises(ResultsError, match="the same configuration"):
        gate.compare_configs(write(tmp_path / "run", measured()), "b3", "container/sniffer")
