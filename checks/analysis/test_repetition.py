"""What `run --from` says about the original."""

import pytest
from analysis.reading import changed, folder
from analysis.simulation import Setup, host, trials, write

from tollgate_analysis import repetition, study
from tollgate_analysis.finish import finish
from tollgate_analysis.records import Proof


def measured(level=0.5, machine=1, **options):
    setups = [Setup("container/none", machine), Setup("container/sniffer", level * machine)]
    return trials(setups, **{"noise": 0.005} | options)


def with_proof(status):
    return changed(measured(), {"config": "b3"}, proof=Proof(kind="blocks-marker", status=status))


@pytest.mark.parametrize(
    ("repeat", "verdict"),
    [
        (measured(seed=2, blocks=3), "agrees"),
        (measured(0.52, machine=4), "agrees"),
        (measured(0.4), "differs"),
        (measured(0.6), "differs"),
        (measured(noise=0.3), "cannot tell"),
        (measured(blocks=1), "cannot tell"),
        (changed(measured(), {}, accelerator="tcg"), "cannot tell"),
        (measured(workloads=["redis"]), "cannot tell"),
        (with_proof("bypassed"), "differs"),
        (with_proof("failed"), "differs"),
    ],
)
def test_a_repeats_ratio_is_held_against_the_originals(repeat, verdict):
    (found,) = repetition.judge(study.of([folder(measured())]), study.of([folder(repeat)]))
    assert found.verdict == verdict


def test_a_repeat_of_a_subset_ends_with_a_verdict_for_each_of_its_ratios(tmp_path, capsys):
    original = write(
        tmp_path / "original",
        changed(measured(workloads=["redis", "fio", "mysql"]), {}, notes=["a busy host"]),
    )
    found = measured(workloads=["redis"], seed=2) + measured(0.25, workloads=["fio"], noise=1e-6)
    finish(write(tmp_path / "again", found, host=host("other"), request={"repeats": str(original)}))
    ending = " ".join(capsys.readouterr().out.partition("Against the original")[2].split())
    assert "b3 sniffer, fio: differs now 0.250" in ending and "b3 sniffer, redis: agrees" in ending
    assert "mysql" not in ending and "In the original: All: a busy host" in ending
    assert "Agrees: 1, differs: 1, cannot tell: 0." in ending and "differ in host." in ending
