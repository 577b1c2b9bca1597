"""What stands beside a cost: the proof's outcome, the rules' reach, and what they hit."""

import base64
import json
import re

import pytest
from analysis.reading import changed, printed, report, row
from analysis.simulation import RULES, Setup, trials, write

from tollgate_analysis import Results, export, page
from tollgate_analysis.finish import finish
from tollgate_analysis.records import Check, Depth, Proof, RuleHit

PAIR = trials([Setup("container/none"), Setup("container/sniffer", 0.5)], noise=1e-5)
SNIFFER = {"config": "b3"}


def first_screen(result):
    return page.html(result, dict.fromkeys((each.name for each in result.drawable), b"")).partition("<nav>")[
        0
    ]


@pytest.mark.parametrize("mark", ["bypassed", "probed"])
def test_one_such_trial_marks_its_cell_in_every_output(tmp_path, capsys, mark):
    found = changed(PAIR, SNIFFER | {"trial": 2}, proof=Proof(kind="blocks-marker", status=mark))
    finish(path := write(tmp_path / "run", found))
    assert re.search(rf"b3 sniffer .* {mark}\n", capsys.readouterr().out)
    Results(path).write(path)
    html = (path / "report.html").read_text()
    assert f'"tag {mark}"' in html and '"tag proven"' not in html
    assert f"({mark}) for b3 sniffer" in html
    for picture in re.findall(r"base64,([^\"]+)", html):
        assert f"b3 sniffer, {mark}" in base64.b64decode(picture).decode()
    for name in ("costs.md", "costs.tex", "costs.csv", "proofs.md"):
        assert mark in (path / "tables" / name).read_text().lower()
    assert (path / "results.csv").read_text().count(f"{mark}=true") == 1
    cost = json.loads(export.as_json(report(found)))["costs"][1]
    assert (cost["proof"], cost[mark], cost["valid"]) == (mark, True, 5)


@pytest.mark.parametrize(
    ("counts", "line", "warning", "but"),
    [
        ({}, "1,000 rules: 990 blocking, 10 alert-only, 500 can fire", None, None),
        ({"applicable": 0}, "0 can fire", "no rule can fire on this traffic", "no rule can fire in b3"),
        (
            {"blocking": 0, "alerting": 1000},
            "0 blocking, 1,000 alert-only",
            "no rule blocks",
            "no rule blocks in b3",
        ),
        ({"blocking": None, "alerting": None}, "1,000 rules: at most 500 can fire", None, None),
    ],
)
def test_the_rules_reach_stands_beside_proven(counts, line, warning, but):
    result = report(changed(PAIR, SNIFFER, rules=RULES.model_copy(update=counts)))
    for text in (printed(result), first_screen(result)):
        assert line in text
        assert warning in text if warning else "no rule" not in text
    assert f"but {but}" in result.answer[1] if but else "but" not in result.answer[1]


def test_alerts_are_summed_by_rule_and_shown_as_text():
    hits = [RuleHit(sid=sid, message="\x1b[2J<b>seen", alerts=sid, drops=0) for sid in range(1, 8)]
    result = report(changed(PAIR, SNIFFER, hits=hits))
    assert [(each["sid"], each["alerts"]) for each in result.tables["hits"].records[:2]] == [(7, 35), (6, 30)]
    text = printed(result)
    assert "35 alerts from sid 7 ( [2J<b>seen)" in text and "and 2 more rules" in text
    assert "sid 7, sid 6, sid 5 and 4 more alerted on the workload" in first_screen(result)
    assert [each["alerts"] for each in result.tables["costs"].records] == [None, 140]


@pytest.mark.parametrize(("passed", "proof"), [(True, "unproven"), (False, "failed")])
def test_a_rule_that_drops_the_workload_is_named_though_no_trial_is_valid(passed, proof):
    fields = {
        "valid": False,
        "reason": "sid 9 dropped the workload's traffic",
        "proof": Proof(kind="blocks-marker", status="failed", checks=[Check(name="marker", passed=passed)]),
        "hits": [RuleHit(sid=9, message="too broad", alerts=0, drops=2)],
    }
    result = report(changed(PAIR, SNIFFER, **fields))
    cost = row(result, "costs", **SNIFFER)
    assert (cost["verdict"], cost["proof"], cost["drops"]) == ("blocks the workload", proof, 10)
    assert "10 drops from sid 9 (too broad)" in printed(result)
    assert "rules dropped good traffic in b3 sniffer" in first_screen(result)


def test_the_proofs_table_gives_the_least_depth_that_any_trial_showed():
    def proof(shown):
        depth = Depth(direction="to server", protocol="tcp", shown=shown, timed=2_000_000_000)
        return Proof(
            kind="blocks-marker", status="proven", summary=f"Stopped after {shown} B.", depths=[depth]
        )

    found = changed(
        changed(PAIR, SNIFFER, proof=proof(10**9)), SNIFFER | {"trial": 3}, proof=proof(62_000_000)
    )
    result = report(found)
    assert "TCP to server: 62.0 MB of 2.00 GB" in result.tables["proofs"].as_markdown()
    assert row(result, "proofs")["shown_to_client"] is None
    assert "Stopped after 62000000 B." in first_screen(result)


def test_an_unfinished_run_says_so_before_any_figure():
    result = report(PAIR[:-1])
    line = "The run is unfinished: it has 9 of its 10 planned trials."
    assert printed(result).startswith(line)
    assert first_screen(result).index(line) < first_screen(result).index("keeps 50%")
    assert json.loads(export.as_json(result))["finished"] is False
