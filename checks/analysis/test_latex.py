"""The tables, compiled by LaTeX for one column of a two-column paper."""

import os
import re
import shutil
import subprocess

import pytest
from analysis.reading import changed, report
from analysis.simulation import RULES, SIX_TOOLS, Setup, cell, eight, trials

from analysis import published
from tollgate_analysis import latex
from tollgate_analysis.records import Metric, Proof, RuleHit, Skipped

# The narrowest of the usual columns: ACM's and USENIX's have 241 points, and IEEE's 252.
DOCUMENT = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs,tabularx}
\setlength{\textwidth}{504pt}\setlength{\columnsep}{24pt}\setlength{\textheight}{9in}
\begin{document}
%s
\end{document}
"""
AWKWARD = r"a_b&c%d#e$f{g}~^\input{x}<|>[1]*" + '"q" --flag Müller ' + "W" * 40 + "\x1b"


def tables(result):
    return {
        name: text
        for table in result.tables.values()
        if table.rows
        for name, text in latex.files(table, result.gaps + result.caveats).items()
    }


def everything():
    """A standard run, with something for every table, and the longest plausible texts and figures."""
    own = {"hook": "pass-nfqueue", "control": cell("container/control", "redis")}
    setups = [
        Setup("container/pass-nfqueue", 0.8),
        Setup("container/control", 0.9),
        Setup("container/suricata+sniffer", 0.08),
        Setup(f"container/{AWKWARD}", 0.0004, fields=own | {"notes": [AWKWARD]}),
        Setup("container-in-vm/suricata-afpacket", 0.001, {"rules.count": 100_000}, {"accelerator": "tcg"}),
    ]
    found = trials(eight(), [*SIX_TOOLS, "efficacy"], blocks=2, detail=True)
    found += trials(setups, ["redis"], blocks=2, noise=0.4, detail=True)
    found = [
        each.model_copy(update={"metrics": [*each.metrics, *usage(each)]}) if each.config < "b4" else each
        for each in found
    ]
    found = changed(found, {"config": "b3", "workload": "fio", "trial": 2}, valid=False, reason=AWKWARD * 4)
    return changed(
        found,
        {"config": "b2"},
        proof=Proof(kind="blocks-marker", status="bypassed", summary=AWKWARD),
        rules=RULES.model_copy(update={"blocking": 0, "alerting": 48_000, "digest": "b"}),
        hits=[RuleHit(sid=2_013_028, message=AWKWARD, alerts=123_456_789, drops=0)],
    )


def usage(trial):
    values = {("client", "bytes"): 5e9, ("client", "requests"): 1e5, ("security", "cpu_per_gb"): 1}
    values |= {("security", "cpu_per_request"): 1e-5}
    if trial.kind == "defence":
        values |= {("security", "defence_startup"): 1, ("security", "memory_peak"): 1.5e9}
    return [Metric(role=role, metric=name, value=value, unit="1") for (role, name), value in values.items()]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_every_table_compiles_and_no_box_overflows(tmp_path):
    skipped = [Skipped(config="kata/none", workload=None, reason=AWKWARD)]
    files = tables(report(everything(), skipped=skipped, command=["tollgate", AWKWARD]))
    assert set(files) == {
        *("costs", "capacity", "proofs", "hits", "split", "chains"),
        *("efficacy", "invalid", "skipped", "claims", "provenance"),
    }
    files["agreeing"] = tables(report(published.hypershield(), parameters={"security.cpus": [2]}))["claims"]
    for name, text in files.items():
        (tmp_path / f"{name}.tex").write_text(text, encoding="utf-8")
    body = [rf"\input{{{name}}}" for name in files]
    body.append(r"\begin{table}\caption{In a float}\input{capacity}\end{table}")
    (tmp_path / "paper.tex").write_text(DOCUMENT % "\n".join(body))
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-3000:]
    assert re.findall(r"Overfull.*\n.*|Float too large.*", done.stdout) == []


def test_the_costs_have_units_in_headings_aligned_numbers_and_footnotes():
    setups = [Setup("container/none"), Setup("container/sniffer", 0.6), Setup("container/suricata", 0.05)]
    found = trials(setups, ["iperf3-tcp", "unpack"], noise=1e-6)
    found = changed(found, {"config": "b2"}, proof=Proof(kind="blocks-marker", status="probed"))
    text = " ".join(tables(report(found))["costs"].replace(r"\penalty5000{}", "").split())
    assert r"\textit{iperf3-tcp: throughput} & Gbit/s & & \\" in text
    assert r"b1 none & 16.0\hphantom{00} & & \\" in text
    assert r"b2 suricata\textsuperscript{a} & 0.800 & 0.050 & 0.050--0.050 \\" in text
    assert r"\textit{unpack: time (lower is better)} & s & & \\ b1 none & 2.00\hphantom{0} &" in text
    assert r"\textsuperscript{a}Probed: the proof ran beside" in text
