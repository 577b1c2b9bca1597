"""The files that `tollgate report` and the end of a run write."""

import base64
import csv
import json
import re
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from analysis.simulation import SIX_TOOLS, Setup, eight, trials, write
from click.testing import CliRunner

import tollgate_analysis
from analysis import reading
from tollgate.commands.report import command
from tollgate_analysis import ResultsError, export, folder, formats, study
from tollgate_analysis.figures import painting
from tollgate_analysis.finish import finish
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Histogram, Legend, Proof
from tollgate_analysis.report import Report
from tollgate_analysis.view import View

EXAMPLE = Path(__file__).parents[2] / "examples/analysis_frames.py"
PAIR = [Setup("container/none"), Setup("container/sniffer", 0.5)]
UNPROVEN = {"proof": Proof(kind="none", status="unproven")}
HOSTILE = r"=1+<img src=x>$\input{a}_%|"


def rows(file):
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def files(top):
    return {file.relative_to(top): file.read_bytes() for file in top.rglob("*") if file.is_file()}


def test_a_run_ends_with_a_table_of_80_columns_a_csv_and_a_page(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    found = trials([*eight(), Setup("container/mine", 0.5, fields=UNPROVEN)], noise=1e-5, detail=True)
    finish(path := write(tmp_path / "run", found))
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    assert re.search(r"b3 sniffer +9.60 Gbit/s +0.600. \[0.600.0.600\] +\+0.\d+ .0.\d+ +proven", printed)
    assert "Saturated: client (b1 none); security (b2 suricata, b3 sniffer, container/mine)" in printed
    assert re.search(r"container/mine .* unproven", printed)
    assert re.search(r"(?s)iperf3-tcp, emulated.*b8 kmod ", printed)
    table = rows(path / "results.csv")
    assert (
        ",".join(table[0])
        == "config,platform,defence,workload,params,trial,valid,role,metric,value,unit,missing_reason"
    )
    assert len(table) == sum(len(trial.metrics) for trial in found)
    assert {(row["value"], row["missing_reason"]) for row in table if row["metric"] == "ipc"} == {
        ("", "the host has no such counter")
    }
    assert {row["params"] for row in table if row["config"] in ("b6", "container/mine")} == {
        "emulated=true",
        "unproven=true",
    }
    assert "not drawn, the host has no such counter" in (path / "report.html").read_text()


@pytest.mark.parametrize(("blocks", "says"), [(0, "it ended before its first trial"), (2, "the server died")])
def test_a_run_without_a_valid_trial_still_ends_with_its_files(tmp_path, capsys, blocks, says):
    found = reading.changed(
        trials(PAIR, blocks=blocks), {}, valid=False, reason="the server died", metrics=[]
    )
    finish(path := write(tmp_path / "run", found))
    assert says in " ".join(capsys.readouterr().out.split())
    assert says in (path / "report.html").read_text()
    assert [row["valid"] for row in rows(path / "results.csv")] == ["false"] * 2 * blocks


def test_each_of_the_papers_figures_has_a_counterpart_that_keeps_emulation_apart():
    figures = reading.report(trials(eight(), SIX_TOOLS, detail=True, hardware=True)).figures["paper"]
    assert [int(figure.name[3:5]) for figure in figures] == list(range(7, 37))
    for figure in figures:
        native, emulated = figure.panels
        assert {bar.label[:2] for bar in native.bars} == {"b1", "b2", "b3"}
        assert emulated.title == "Emulated VMs"
    first = {figure.name: figure.panels[0].bars[0].estimate.value for figure in figures}
    expected = {
        "fig07-throughput": 16e9,
        "fig09-cpu-user": 30,
        "fig13-cpu-idle": 40,
        "fig19-context-switches": 18e3,
        "fig34-power": 44,
    }
    assert {name: first[name] for name in expected} == pytest.approx(expected, rel=0.08)


def test_sweeps_series_and_percentiles_become_curves():
    sweep = [
        Setup("container/sniffer", level, {"rules.count": n})
        for n, level in ((10, 0.9), (1000, 0.5), (200, 0.7))
    ]
    figures = reading.report(trials([PAIR[0], *sweep], ["redis"], noise=1e-5, detail=True)).figures
    baseline, curve = figures["sweeps"][0].panels[0].curves
    assert baseline.level
    assert [(x, round(y.value, -3)) for x, y in curve.points] == [(10, 90e3), (200, 70e3), (1000, 50e3)]
    assert [text for _, text in figures["latency"][0].panels[0].ticks] == ["50", "90", "99", "99.9"]
    assert figures["series"][0].panels[0].curves[0].points[0][1].value == pytest.approx(100e3, rel=0.1)


def test_a_histogram_becomes_a_whole_distribution_and_two_percentiles_stay_two_points():
    # The n-th of 1,000 requests took n ms.
    histogram = Histogram(seconds=[n / 1000 for n in range(1, 1001)], counts=[1] * 1000)
    found = reading.changed(trials(PAIR, ["redis"], detail=True), {"config": "b3"}, latencies=histogram)
    plain, defended = reading.report(found).figures["latency"][0].panels[0].curves
    assert (plain.joined, defended.joined) == (False, True)
    points = {round(100 - 100 * 10**-x, 6): y.value for x, y in defended.points}
    assert len(points) > 30 and max(points) == 99.9
    assert [points[rank] for rank in (1, 50, 90, 99, 99.9)] == pytest.approx([0.01, 0.5, 0.9, 0.99, 0.999])


def test_every_defence_and_sandbox_has_its_own_colour_and_marker():
    names = ["suricata", "sniffer", "kmod", *(f"mine{n}" for n in range(12))]
    setups = [PAIR[0], Setup("gvisor/none", 0.1), *(Setup(f"container/{name}", 0.5) for name in names)]
    (figure,) = reading.report(trials(setups)).figures["cost"]
    styles = [bar.style for bar in figure.panels[0].bars]
    assert len({style.colour for style in styles}) == len({style.marker for style in styles}) == 16
    assert painting.render(figure, ["svg"])["svg"].startswith(b"<?xml")


@pytest.mark.parametrize(
    ("legends", "labels", "title"),
    [
        (
            {"waf.buf": Legend(description="Buffer, e.g. for bodies. It is per flow.", unit="KiB")},
            {},
            "Buffer, e.g. for bodies (KiB)",
        ),
        ({"waf.buf": Legend(description="Bytes in each buffer.")}, {}, "Bytes in each buffer"),
        ({"waf.buf": Legend(description="Buffer.", unit="B")}, {"waf.buf": "Size"}, "Size (B)"),
        ({}, {}, "waf.buf"),
    ],
)
def test_a_sweeps_axis_has_the_parameters_description_and_unit(legends, labels, title):
    found = trials([PAIR[0], *(Setup("container/waf", 0.5, {"waf.buf": n}) for n in (1, 2))])
    assert (
        reading.report(found, View(labels=labels), legends=legends).figures["sweeps"][0].panels[0].across
        == title
    )


@pytest.mark.parametrize(("noise", "blocks", "firm"), [(0.005, 5, True), (0.2, 5, False), (0.005, 1, False)])
def test_an_uncertain_ratio_does_not_look_firm(tmp_path, noise, blocks, firm):
    found = trials(PAIR, noise=noise, blocks=blocks)
    result = reading.report(found)
    assert ("roughly" not in result.answer[0]) == firm
    assert (formats.ABOUT + "0." not in reading.printed(result)) == firm
    assert result.figures["cost"][0].panels[0].bars[0].uncertain != firm
    finish(path := write(tmp_path / "run", found))
    assert ('class="uncertain"' not in (path / "report.html").read_text()) == firm


@pytest.mark.parametrize(
    ("levels", "workloads", "answer"),
    [
        (
            {"sniffer": 0.6, "suricata": 0.1},
            ["redis"],
            "b2 suricata keeps 10% of the performance of the baseline and b3 sniffer keeps 60%.",
        ),
        (
            {"sniffer": 2},
            ["unpack", "latency-under-load"],
            "b3 sniffer keeps 50% of the performance of the baseline; "
            "b3 sniffer has 2.00\N{MULTIPLICATION SIGN} the latency of the baseline.",
        ),
        (
            {"a": 0.2, "b": 0.3, "c": 0.4, "d": 0.5},
            ["fio"],
            "The 4 configurations keep from 20% (container/a on fio) to 50% (container/d on fio) "
            "of the performance of the baseline.",
        ),
    ],
)
def test_the_report_opens_with_the_answer(levels, workloads, answer):
    setups = [PAIR[0], *(Setup(f"container/{name}", level) for name, level in levels.items())]
    result = reading.report(trials(setups, workloads, noise=1e-6))
    assert result.answer == [answer, "The proof held in every valid trial."]


def test_the_closing_table_never_breaks_a_name():
    names = ["container-in-vm/suricata-afpacket+nftables", "container/a-defence-of-my-own", "vm/short"]
    setups = [Setup(name, 0.001, {"rules.count": n}) for name in names for n in (10, 100_000)]
    setups += [Setup(f"{platform}/none") for platform in ("container", "container-in-vm", "vm")]
    lines = reading.printed(reading.report(trials(setups, ["redis"], 2, noise=1, detail=True))).splitlines()
    assert max(map(len, lines)) <= 80
    for name in names:
        assert sum(line.startswith(f"{name} rules.count=100000") for line in lines) == 1


@pytest.mark.parametrize(
    ("given", "repeat"),
    [
        ("b3 --out mine --resume", "b3 --seed 1"),
        ("b3 --out=mine --seed 7", "b3 --seed 7"),
        ("--from theirs --trials 2", "--from theirs --trials 2"),
    ],
)
def test_the_page_gives_the_command_that_repeats_the_run(tmp_path, given, repeat):
    finish(path := write(tmp_path / "run", trials(PAIR), command=["tollgate", "run", *given.split()]))
    assert f"<pre>tollgate run {repeat}</pre>" in (path / "report.html").read_text()


def test_a_reports_memory_grows_slowly_with_its_trials(tmp_path):
    stored = folder.read(Path(__file__).parents[1] / "resilience/format-1")[1]

    def peak(blocks):
        found = [each.model_copy(update={"trial": n + 1}) for n in range(blocks) for each in stored[:2]]
        path = write(tmp_path / str(blocks), found)
        tracemalloc.start()
        try:
            export.as_json(Report(study.load([path])))
            export.results_csv(path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    few = peak(5)
    assert (peak(30) - few) / 50 < 60_000


def test_the_same_results_give_the_same_bytes(tmp_path, monkeypatch):
    first = write(tmp_path / "first", trials(PAIR, ["redis"], detail=True))
    second = shutil.copytree(first, tmp_path / "second")
    (tmp_path / "matplotlibrc").write_text("font.size: 20\naxes.facecolor: red\n")
    for seed, (path, cwd) in enumerate([(first, first), (second, tmp_path)]):
        monkeypatch.setenv("PYTHONHASHSEED", str(seed))
        script = "from tollgate.commands.report import command; command()"
        subprocess.run([sys.executable, "-c", script, path], cwd=cwd, check=True, capture_output=True)
    written = files(first)
    assert written == files(second)
    for name, start in {"pdf": b"%PDF", "png": b"\x89PNG", "svg": b"<?xml"}.items():
        assert written[Path(f"figures/cost.{name}")].startswith(start)
    assert b"/Type3" not in written[Path("figures/cost.pdf")]


def test_names_stay_text_and_marks_reach_every_format(tmp_path):
    mine = Setup(f"vm/{HOSTILE}", 0.5, fields=UNPROVEN | {"accelerator": "tcg", "notes": [HOSTILE]})
    path = write(tmp_path / "run", trials([Setup("vm/none", fields={"accelerator": "tcg"}), mine]))
    assert CliRunner().invoke(command, [str(path)]).exit_code == 0
    page = (path / "report.html").read_text()
    assert "<img src=x>" not in page
    assert "&lt;img src=x&gt;" in page
    picture = base64.b64decode(re.search(r"base64,([^\"]+)", page)[1]).decode()
    assert all(text in picture for text in ("Emulated", "unproven", "&lt;img"))
    for file in ("results.csv", "tables/costs.csv"):
        assert f"'{HOSTILE}" in {row["defence"] for row in rows(path / file)}
    latex = (path / "tables/costs.tex").read_text().replace(r"\penalty5000{}", "")
    assert r"=1+\textless{}img src=x\textgreater{}\$\textbackslash{}input\{a\}\_\%\textbar{}" in latex
    assert "iperf3-tcp, emulated" in latex and "Unproven: nothing shows" in latex
    assert r"=1+\<img src=x\>\$\\input{a}\_%\| (emulated, unproven)" in (path / "tables/costs.md").read_text()


def test_json_is_all_that_is_printed_and_nothing_is_written(tmp_path):
    path = write(tmp_path / "run", trials(PAIR, noise=1e-5))
    content = json.loads(CliRunner().invoke(command, [str(path), "--json"]).stdout)
    assert [cost["ratio"] for cost in content["costs"]] == [None, pytest.approx(0.5, rel=1e-3)]
    assert len(files(path)) == 2


def test_a_merged_report_leaves_the_folders_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shards = [
        write(tmp_path / f"{n}", trials(PAIR, [name]), shard=f"{n}/2")
        for n, name in ((1, "redis"), (2, "fio"))
    ]
    assert CliRunner().invoke(command, ["2", "1"]).exit_code == 0
    assert {row["workload"] for row in rows(tmp_path / "report/tables/costs.csv")} == {"redis", "fio"}
    assert [len(files(shard)) for shard in shards] == [2, 2]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    path = write(tmp_path / "run", trials(PAIR))
    with pytest.raises(ResultsError, match=r"(?s)cannot write .*--out"):
        tollgate_analysis.Results(path).write(path / "run.json/report")


def test_the_api_returns_frames_without_invalid_trials(tmp_path):
    found = reading.changed(trials(PAIR, noise=1e-5, detail=True), {"trial": 5}, valid=False, reason="died")
    results = tollgate_analysis.Results(path := write(tmp_path / "run", found))
    assert results.costs().set_index("config").loc["b3", "ratio"] == pytest.approx(0.5, rel=1e-3)
    assert (results.measurements()["trial"].max(), results.measurements(invalid=True)["trial"].max()) == (
        4,
        5,
    )
    assert len(results.series()) == 2 * 4 * 10
    assert list(tollgate_analysis.compare(path, path)["verdict"]) == ["within the threshold"]


def test_the_example_prints_ratios_and_cpu(tmp_path):
    path = write(tmp_path / "run", trials(PAIR, noise=1e-5, detail=True))
    printed = subprocess.run(
        [sys.executable, EXAMPLE, path], check=True, capture_output=True, text=True
    ).stdout
    assert re.search(r"iperf3-tcp +b3 +0\.5 +0\.5 +0\.5 +worse", printed)
    assert re.search(r"client +security +server", printed)


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (999.7e6, "bit/s", "1.00 Gbit/s"),
        (418, "1/s", "418/s"),
        (0.00042, "s", "420 \N{MICRO SIGN}s"),
        (0, "s", "0 s"),
        (1234.5, "ops", "1,230 ops"),
    ],
)
def test_amounts_have_three_digits_and_a_prefix(value, unit, text):
    assert formats.amount(Estimate(value, None, None, 1), unit) == text


def test_nearly_all_is_not_rounded_to_all():
    assert [formats.percent(share) for share in (1, 0.9999, 0.996, 0.0001, 0)] == [
        "100%",
        ">99.9%",
        "99.6%",
        "<0.1%",
        "0%",
    ]


def test_a_note_on_the_trials_stands_on_the_first_screen_and_beside_the_claims(tmp_path):
    found = reading.changed(trials(PAIR, ["redis"], detail=True), {}, notes=["the host was busy"])
    finish(path := write(tmp_path / "run", found))
    assert "All: the host was busy" in (path / "report.html").read_text().partition("<nav>")[0]
    assert "the host was busy" in reading.report(found).tables["claims"].records[0]["reason"]
