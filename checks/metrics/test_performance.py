"""The tables of docs/performance.md, from trials whose values are known."""

from pathlib import Path
from types import SimpleNamespace

from performance import ruleset, tables
from performance.cases import Case
from tollgate_analysis.records import Metric

CASE = Case("Bytes", "iperf3-tcp", ("sniffer", "suricata", "suricata-afpacket"))
HOST = SimpleNamespace(cpu="Some CPU", cores=2, kernel="6.12")
RUN = SimpleNamespace(
    host=HOST, tollgate="1", kit=SimpleNamespace(versions={}), trials=2, duration=1, warmup=1
)


def trials(**speeds):
    return [
        SimpleNamespace(
            defence=(defence := name.replace("_", "-")),
            workload=CASE.workload,
            params=CASE.choices(defence),
            trial=block,
            valid=gigabits is not None,
            reason="it hung.",
            headline="throughput",
            metrics=[Metric(role="client", metric="throughput", value=(gigabits or 0) * 1e9, unit="bit/s")],
        )
        for name, blocks in speeds.items()
        for block, gigabits in enumerate(blocks)
    ]


def test_a_row_is_set_against_suricata_s_faster_mode_and_marks_a_missed_goal():
    measured = trials(none=[10, 40], sniffer=[8, 32], suricata=[1, 4], suricata_afpacket=[2, 8])
    row = tables.Measured(measured, CASE)
    assert row.fault(2) is None
    table = next(text for text in tables.sections({False: RUN}, [row]) if "Gbit/s" in text)
    cells = [cell.strip() for cell in table.splitlines()[-1].strip("|").split("|")]
    assert cells == ["Bytes", "20", "2", "4", "16", "0.80 (0.80 to 0.80)", "**4.00** (4.00 to 4.00)"]


def test_a_row_with_an_invalid_or_missing_trial_is_not_published():
    rest = {"none": [10, 10], "sniffer": [8, 8], "suricata_afpacket": [2, 2]}
    assert "it hung" in tables.Measured(trials(suricata=[1, None], **rest), CASE).fault(2)
    assert "lacks a trial" in tables.Measured(trials(suricata=[1], **rest), CASE).fault(2)


def test_the_whole_ruleset_s_cpu_is_taken_above_each_defence_s_own_hook():
    case = next(ruleset.select(Path("real.rules")))
    measured = trials(none=[9], sniffer=[6], suricata=[2], pass_nfqueue=[8], pass_nfqueue_segmented=[7])
    for trial, microseconds in zip(measured, [100, 160, 530, 120, 130], strict=True):
        trial.workload, trial.params = case.workload, case.choices(trial.defence)
        cost = Metric(role="testbed", metric="cpu_per_request", value=microseconds * 1e-6, unit="s/req")
        trial.metrics.append(cost)
    *_, rates, costs = ruleset.sections(RUN, [tables.Measured(measured, case)])
    assert [cell.strip() for cell in rates.splitlines()[-1].split("|")[-3:-1]] == ["3.00", "2.3"]
    assert [cell.strip() for cell in costs.splitlines()[-1].split("|")[2:-1]] == [
        "100",
        "130",
        "530",
        "120",
        "160",
        "0.10",
    ]
