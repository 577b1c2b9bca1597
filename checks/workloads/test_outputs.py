"""Reads what the real tools printed (outputs/), and the oddities that they are known for."""

from pathlib import Path

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.errors import TrialError
from tollgate.measuring import latencies, outcome
from tollgate.model.definitions import LatencyReader
from tollgate.testbed.node import Output

COUNT = 30_000
EXPECTED = {
    "iperf3-tcp": {"throughput": 16_248_630_707, "bytes": 2_035_679_232},
    "iperf3-udp": {
        "throughput": 500_159_260,
        "offered": 1_369_935_972,
        "loss": 0.6341896,
        "jitter": 3.418964e-6,
        "bytes": 63_359_800,
    },
    "netperf-stream": {"throughput": 8_962_981_490, "bytes": 1_122_151_824},
    "netperf-maerts": {"throughput": 9_114_739_930, "bytes": 1_140_354_216},
    "netperf-rr": {"rate": 35_050.693, "requests": 35_059, "bytes": 70_118, "latency_p99": 115e-6},
    "netperf-crr": {"rate": 15_122.578, "requests": 15_124, "latency_mean": 66.09e-6},
    "netperf-udp-rr": {"rate": 44_991.057, "latency_p50": 13e-6},
    "nuttcp": {"throughput": 17_750_508_500, "bytes": 2115.3844 * 2**20},
    "redis": {
        "rate": 47_318.43,
        "latency_mean": 620e-6,
        "latency_p50": 519e-6,
        "latency_p99": 1663e-6,
        "requests": 51_861,
        "bytes": 51_861 * 64,
    },
    "mysql": {
        "rate": 406.62,
        "requests": 412,
        "queries": 8242,
        "latency_mean": 9.74e-3,
        "latency_p99": 24.83e-3,
        "bytes": 16_516_989,
    },
    "fio": {
        "rate": 31_122.877,
        "requests": 31_154,
        "bytes": 31_154 * 4096,
        "throughput": 127_479_304 * 8,
        "latency_mean": 128.1156e-6,
        "latency_p99": 716.8e-6,
    },
    "nginx": {"rate": 14_391.83, "requests": 14_515, "bytes": 62_951_555, "latency_p99": 9.45e-3},
    "http-rate": {"rate": 201.84, "requests": 200, "bytes": 867_400, "latency_p50": 286e-6},
}


@pytest.fixture(scope="module")
def workloads():
    return Catalogue().all.workloads


@pytest.fixture
def read(workloads):
    def read(name, stdout, stderr="", status=0):
        metrics = outcome.read(workloads[name], Output(status, stdout, stderr, 1), COUNT)
        return {metric.metric: metric.missing_reason or metric.value for metric in metrics}

    return read


def printed(name):
    return (Path(__file__).with_name("outputs") / f"{name}.txt").read_text()


@pytest.mark.parametrize("name", EXPECTED)
def test_values_come_out_in_base_units(read, name):
    found = read(name, printed(name))
    assert {key: found[key] for key in EXPECTED[name]} == pytest.approx(EXPECTED[name], rel=1e-6)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("share", [0, 0.3])
def test_missing_or_cut_output_is_no_result(read, name, share):
    with pytest.raises(TrialError, match="cannot be read"):
        read(name, printed(name)[: int(len(printed(name)) * share)])


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("iperf3-tcp", "warning: Report format (-f) flag ignored with JSON output (-J)\n"),
        ("iperf3-tcp", '{\n\t"start":\t{},\n\t"intervals":\t[],\n\t"end":\t{}\n}\n'),
        ("redis", "WARNING: Could not fetch server CONFIG\n"),
        ("fio", "fio: connected to NBD server\nnote: both iodepth >= 1 and {synchronous} I/O engine\n"),
    ],
)
def test_what_a_tool_prints_first_changes_nothing(read, name, before):
    assert read(name, before + printed(name)) == read(name, printed(name))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("iperf3-tcp", printed("iperf3-tcp") + '{"error": "the server has terminated"}', "has terminated"),
        ("fio", printed("fio").replace('"error" : 0', '"error" : 5'), "error 5"),
        ("mysql", printed("mysql") + "FATAL: mysql_stmt_execute() returned error 2013\n", "error 2013"),
        ("nginx", "failed: 12 status errors\n" + printed("nginx"), "12 status errors"),
        ("netperf-rr", printed("netperf-rr").replace("35050.693", "0.000"), "reported 0 for rate"),
        (
            "netperf-udp-rr",
            printed("netperf-udp-rr").replace("44991.057", "36000.0"),
            "last 0.25 of its 1.25",
        ),
        ("nuttcp", printed("nuttcp").replace("17750.5085", "-nan"), "not a number"),
    ],
    ids=lambda value: value[:16],
)
def test_a_failure_that_exits_0_is_no_result(read, name, text, cause):
    with pytest.raises(TrialError, match=cause):
        read(name, text)


def test_a_percentile_of_0_is_unknown(read):
    found = read("mysql", printed("mysql").replace("24.83", "0.00"))
    assert (found["latency_p99"], found["rate"]) == ("sysbench printed 0", 406.62)


def test_the_result_names_the_database_server(workloads):
    assert outcome.notes(workloads["mysql"], Output(0, printed("mysql"), "", 1)) == [
        "server: MariaDB 11.8.10"
    ]


def test_a_cumulative_table_becomes_a_histogram(workloads):
    histogram = latencies.read(workloads["redis"].latencies, printed("redis"))
    assert sum(histogram.counts) == 51_861
    up_to_median = sum(
        n for seconds, n in zip(histogram.seconds, histogram.counts, strict=True) if seconds < 525e-6
    )
    assert up_to_median == 26_388


def test_single_latencies_are_counted_and_rows_that_are_no_numbers_are_skipped():
    reader = LatencyReader(regex=r"took (?P<latency>\S+)", per=1000)
    histogram = latencies.read(reader, "took 1000 took 0 took 2 took 2.001 took nan took -1 took long")
    assert (histogram.seconds, histogram.counts) == (pytest.approx([0.002, 1], rel=0.01), [3, 1])
    assert latencies.read(reader, "nothing") is None
    with pytest.raises(ValueError, match="needs a group"):
        LatencyReader(regex="took (.*)")
