"""Each host defence confines the workload's own process, and its proof fails when it does not."""

import pytest
from isolation.extensions import WITH, passed

pytestmark = pytest.mark.live

SOUND = {
    "container/seccomp": "Seccomp:\t2",
    "vm/apparmor": "tollgate (enforce)",
    "vm/bpf-lsm": ": 1",
    "vm/dm-crypt": "/dev/mapper/tollgate /var/lib/tollgate",
}
BROKEN = {
    "container/seccomp-spares": "is not shown to confine the process of idler",
    "container/seccomp-unwrapped": "let the refused command succeed",
    "vm/apparmor-spares": "is not shown to confine the process of idler",
    "vm/bpf-lsm-detached": "let the refused command succeed",
    "vm/dm-crypt-null": "let the refused command succeed",
}


@pytest.fixture(scope="module")
def result(module_tollgate):
    return module_tollgate.measure(*SOUND, *BROKEN, "--workload", "idler", *WITH)


@pytest.mark.parametrize("config", SOUND)
def test_the_kernel_says_that_the_workloads_process_is_confined(result, config):
    trial = result.trial(config=config)
    assert trial.proof.status == "proven", trial.reason
    assert SOUND[config] in passed(trial)[f"{trial.defence}: the workload's own process is confined"]


@pytest.mark.parametrize("config", BROKEN)
def test_a_defence_that_does_not_hold_gives_an_invalid_trial(result, config):
    trial = result.trial(config=config)
    assert not trial.valid
    assert BROKEN[config] in trial.reason


def test_data_is_on_the_encrypted_device_and_the_baselines_on_the_disk_below_it(result):
    encrypted, plain = (result.trial(config=config) for config in ("vm/dm-crypt", "b5"))
    device, disk = ((result.folder / trial.raw / "client.out").read_text() for trial in (encrypted, plain))
    assert device == "/dev/mapper/tollgate\n"
    assert disk.startswith("/dev/vd")
    assert encrypted.boot == plain.boot


def test_a_server_is_confined_in_every_block(tollgate):
    result = tollgate.measure("container/seccomp", "--workload", "redis", "--trials", 2)
    assert result.status == 0, result.stderr
    for number in (1, 2):
        trial = result.trial(defence="seccomp", trial=number)
        assert "seccomp: the workload's own process is confined" in passed(trial)
