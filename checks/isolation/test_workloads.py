"""The papers' workloads run, and report what their tools did in the right units."""

import io
import re
import tarfile

import pytest

from support.command import value

pytestmark = pytest.mark.live

# These ranges fit any host, but catch a wrong unit. kernbench is left out: it fetches Linux's source.
HEADLINES = {
    "syscall": (1e-8, 1e-5),
    "page-fault": (5e-8, 5e-5),
    "context-switch": (1e-7, 1e-4),
    "fork-exec": (5e-5, 5e-2),
    "hackbench": (5e-3, 5),
    "unpack": (5e-4, 5),
    "gups": (1e6, 2e9),
    "zstd": (5e7, 4e10),
    "sqlite": (5, 1e6),
    "memcached": (1e3, 1e6),
    "apache": (200, 2e5),
}


@pytest.fixture(scope="module")
def result(module_tollgate):
    archive = module_tollgate.cwd / "my files.it's $(tgz)"
    with tarfile.open(archive, "w:gz") as tar:
        for number in range(100):
            tar.addfile(tarfile.TarInfo(f"folder/{number}"), io.BytesIO())
    return module_tollgate.measure(
        "b1", "--workload", ",".join(HEADLINES), "--set", f"unpack.archive={archive}"
    )


def printed(result, workload):
    return (result.folder / result.trial(workload=workload).raw / "client.out").read_text()


@pytest.mark.parametrize("workload", HEADLINES)
def test_the_headline_is_plausible(result, workload):
    trial = result.trial(workload=workload)
    assert trial.proof.status == "proven", trial.reason
    low, high = HEADLINES[workload]
    assert low < value(trial, trial.headline) < high


def test_a_round_trip_through_the_pipe_counts_as_two_switches(result):
    (round_trip,) = re.findall(r"([\d.]+) usecs/op", printed(result, "context-switch"))
    assert value(result.trial(workload="context-switch"), "time") == pytest.approx(float(round_trip) / 2e6)


def test_each_page_that_is_touched_faults_once(result):
    trial = result.trial(workload="page-fault")
    assert value(trial, "page_faults", "server") == pytest.approx(value(trial, "requests"), rel=0.1)


def test_zstd_tells_compression_from_decompression(result):
    speeds = [8e6 * float(speed) for speed in re.findall(r"([\d.]+) MB/s", printed(result, "zstd"))]
    trial = result.trial(workload="zstd")
    assert [value(trial, "throughput"), value(trial, "decompression")] == pytest.approx(speeds)


def test_local_workloads_send_nothing_over_the_links(result):
    assert value(result.trial(workload="hackbench"), "rx_bytes", "security") < 1000
