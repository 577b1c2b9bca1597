"""Choosing a report's configurations, workloads, labels and reference."""

import json

import pytest
from analysis.reading import report, row
from analysis.simulation import Setup, eight, trial, trials, write
from click.testing import CliRunner

from tollgate.commands.report import command
from tollgate_analysis import Results, ResultsError
from tollgate_analysis.view import View

FOUND = trials(eight(), ["fio", "iperf3-tcp", "redis"], blocks=2, noise=1e-5)


def test_the_command_shows_what_was_chosen_in_that_order_and_leaves_the_folder_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write(tmp_path / "run", FOUND)
    arguments = ["run", "--config", "b3,container/suricata", "--workload", "redis", "--workload", "fio"]
    arguments += ["--label", "b3=Ours & co", "--label", "redis=Redis GET"]
    costs = json.loads(CliRunner().invoke(command, [*arguments, "--json"]).stdout)["costs"]
    assert [(each["workload"], each["config"], round(each["ratio"], 2)) for each in costs] == [
        ("redis", "b3", 0.6),
        ("redis", "b2", 0.1),
        ("fio", "b3", 0.6),
        ("fio", "b2", 0.1),
    ]
    assert CliRunner().invoke(command, arguments).exit_code == 0
    for name, label in {"tables/costs.tex": r"Ours \& co", "figures/cost.svg": "Ours &amp; co"}.items():
        text = (tmp_path / "report" / name).read_text()
        assert label in text and "Redis GET" in text
        assert "b3 sniffer" not in text and "iperf3" not in text and "kmod" not in text
    assert len(list(path.iterdir())) == 2


def test_python_saves_one_figure_or_table_of_a_selection(tmp_path):
    results = Results(write(tmp_path / "run", FOUND))
    chosen = results.select(["b2", "b3"], "redis", labels={"b2": "Suricata 8"})
    chosen.save("cost", tmp_path / "paper/cost.svg")
    chosen.save("costs", tmp_path / "paper/costs.tex")
    assert [("Suricata 8" in file.read_text()) for file in (tmp_path / "paper").iterdir()] == [True, True]
    assert (len(chosen.costs()), len(results.costs())) == (2, 27)
    for name, file, cause in (("costs", "a.pdf", "They have cost"), ("cost", "a.docx", "end its name in")):
        with pytest.raises(ResultsError, match=cause):
            chosen.save(name, tmp_path / file)


@pytest.mark.parametrize(
    ("view", "cause"),
    [
        (View(configs=["b9"]), "no configuration 'b9'. They have b1, b2"),
        (View(against="vm/snort"), "no configuration 'vm/snort'"),
        (View(workloads=["nginx"]), "no workload 'nginx'. They have fio, iperf3-tcp, redis"),
        (View(labels={"sniffer": "Ours"}), "cannot label 'sniffer'"),
        (View(labels={"b2": " "}), "is empty"),
        (View(labels={"b2": "IPS", "b3": "IPS"}), "would both be called 'IPS'"),
        (View(labels={"fio": "redis"}), "would both be called 'redis'"),
    ],
)
def test_a_wrong_choice_is_refused_with_the_right_ones(view, cause):
    with pytest.raises(ResultsError, match=cause):
        report(FOUND, view)


def test_ratios_against_another_configuration_are_paired_by_block():
    setups = [Setup("container/none"), Setup("container/suricata", 0.1), Setup("container/mine", 0.3)]
    found = [trial(setup, "redis", block, 10**block * setup.level) for block in (1, 2, 3) for setup in setups]
    result = report(found, View(against="b2"))
    mine = row(result, "costs", defence="mine")
    assert (mine["ratio_low"], mine["ratio_high"]) == pytest.approx((3, 3))
    assert (mine["baseline"], row(result, "costs", config="b2")["verdict"]) == (
        "container/suricata",
        "baseline",
    )
    assert result.figures["cost"][0].panels[0].quantity == "Ratio to b2 suricata"
    assert result.answer[0].startswith("container/mine keeps 300% of the performance of b2 suricata")


def test_an_emulated_configuration_gets_no_ratio_against_a_real_one():
    result = report(FOUND, View(workloads=["redis"], against="b2"))
    assert {each["config"] for each in result.tables["costs"].records if each["ratio"]} == {"b1", "b3"}
