"""A fault gives an invalid trial with its cause and the raw output, never a zero, and the run goes on."""

import os
import tempfile
from pathlib import Path

import pytest

from support.command import value

FAULTS = {
    "hangs": ("hung", "client.out", "connecting"),
    "fails": ("exited with status 3", "client.err", "out of sockets"),
    "garbles": ("cannot be read", "client.out", "Rate: plenty"),
    "prints-zero": ("reported 0", "client.out", "rate 0"),
    "loses-its-server": ("the server exited with status 124", "server.log", "Server listening"),
    "never-serves": ("exited with status 4", None, "no such licence"),
}


@pytest.fixture(scope="module")
def result(module_tollgate):
    faulty = Path(__file__).with_name("faulty.nix")
    names = ",".join([*FAULTS, "sound"])
    return module_tollgate.measure("b1", "--with", faulty, "--workload", names, "--duration", 2)


@pytest.mark.live
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gives_an_invalid_trial(result, name):
    cause, file, words = FAULTS[name]
    trial = result.trial(workload=name)
    assert not trial.valid and trial.proof.cut_short
    assert cause in trial.reason
    assert words in ((result.folder / trial.raw / file).read_text() if file else trial.reason)
    assert value(trial, trial.headline) is None


@pytest.mark.live
def test_the_run_goes_on(result):
    assert result.status == 1
    assert [value(trial, "rate") for trial in result.trials if trial.valid] == [5]


@pytest.mark.live
def test_data_never_lands_in_memory(tollgate):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as cache:
        result = tollgate.measure("b1", "--workload", "fio", env=os.environ | {"TOLLGATE_CACHE": cache})
    assert result.status == 2
    assert "fio needs a disk" in result.stderr


@pytest.mark.parametrize(
    ("workload", "setting", "message"),
    [
        ("fio", "fio.depth=deep", "has to be a whole number"),
        ("nuttcp", "nuttcp.streams=0", "has to be at least 1"),
        ("mysql", "mysql.mix=delete", "has to be one of"),
        ("iperf3-udp", "iperf3-udp.size=70000", "has to be at most 65507"),
        ("redis", "security.cpus=256", "CPUs to give a container"),
        ("redis", "security.memory=512,1024", "changes nothing on container"),
    ],
)
def test_a_bad_parameter_is_refused_before_anything_boots(tollgate, workload, setting, message):
    result = tollgate.measure("b1", "--workload", workload, "--set", setting)
    assert result.status == 2
    assert message in result.stderr
    assert not result.folder.exists()
