"""The tables of docs/performance.md, from trials whose values are known."""

from types import SimpleNamespace

from performance import tables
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
