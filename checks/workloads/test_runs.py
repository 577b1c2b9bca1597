"""The real tools, through a real defence."""

import re
from statistics import fmean

import pytest

from support.command import value

pytestmark = pytest.mark.live

BULK = ["iperf3-tcp", "iperf3-udp", "netperf-stream", "netperf-maerts", "nuttcp"]
REQUESTS = ["netperf-rr", "netperf-crr", "netperf-udp-rr", "redis", "mysql", "fio", "nginx", "http-rate"]
REQUESTS += ["dns"]


@pytest.fixture(scope="module")
def result(module_tollgate):
    return module_tollgate.measure("b3", "--workload", ",".join(BULK + REQUESTS))


@pytest.mark.parametrize("workload", BULK + REQUESTS)
@pytest.mark.parametrize("config", ["b1", "b3"])
def test_every_workload_is_proven(result, config, workload):
    trial = result.trial(config=config, workload=workload)
    assert (trial.reason, trial.proof.status) == (None, "proven")


@pytest.mark.parametrize("workload", [name for name in BULK if name != "iperf3-udp"])
def test_a_bulk_tool_and_the_link_agree_on_the_bytes(result, workload):
    trial = result.trial(config="b1", workload=workload)
    received = value(trial, "rx_bytes", "client" if workload == "netperf-maerts" else "server")
    assert value(trial, "bytes") == pytest.approx(received, rel=0.1)
    assert value(trial, "throughput") == pytest.approx(value(trial, "bytes") * 8, rel=0.3)


@pytest.mark.parametrize("workload", ["netperf-rr", "netperf-udp-rr"])
def test_one_request_at_a_time_takes_the_inverse_of_the_rate(result, workload):
    trial = result.trial(config="b1", workload=workload)
    assert value(trial, "latency_mean") * value(trial, "rate") == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("workload", ["redis", "mysql", "fio", "nginx", "http-rate"])
def test_a_histogram_holds_every_request_and_the_tools_own_mean(result, workload):
    trial = result.trial(config="b3", workload=workload)
    seconds, counts = trial.latencies.seconds, trial.latencies.counts
    assert sum(counts) == pytest.approx(value(trial, "requests"), rel=0.01)
    # Redis prints the upper bounds of a few dozen buckets.
    tolerance = 0.3 if workload == "redis" else 0.03
    assert fmean(seconds, counts) == pytest.approx(value(trial, "latency_mean"), rel=tolerance)


def test_every_tools_values_can_be_read_again(result, module_tollgate):
    verified = module_tollgate("verify", result.folder)
    assert verified.status == 0, verified.stdout


def test_pings_wait_in_a_shapers_queue_behind_the_bulk_traffic(tollgate):
    result = tollgate.measure(
        "container/shaper", "--workload", "latency-under-load", "--set", "shaper.rate=100000000"
    )
    plain, shaped = result.trial(config="b1"), result.trial(defence="shaper")
    assert shaped.proof.status == "proven", shaped.reason
    assert value(shaped, "throughput") < 110e6
    # At this rate, one queued packet of 64 KB delays a ping by 5 ms.
    assert value(shaped, "latency_p50") > 0.002 and plain.latencies
    assert fmean(shaped.latencies.seconds, shaped.latencies.counts) == pytest.approx(
        value(shaped, "latency_mean"), rel=0.02
    )


def test_the_open_loop_sends_what_it_was_told_to(result):
    assert value(result.trial(config="b3", workload="http-rate"), "requests") == 200


def test_dns_gets_every_answer_and_nine_in_ten_names_exist(result):
    trial = result.trial(config="b3", workload="dns")
    report = (result.folder / trial.raw / "client.out").read_text()
    found = int(re.search(r"NOERROR (\d+)", report)[1])
    assert found / value(trial, "requests") == pytest.approx(0.9, abs=0.01)
    assert value(trial, "loss") == 0
    assert value(trial, "requests") == pytest.approx(value(trial, "rx_packets"), rel=0.02)
    assert value(trial, "latency_p50") <= value(trial, "latency_p99")


def test_the_database_server_is_named(result):
    notes = result.trial(config="b1", workload="mysql").notes
    assert any(note.startswith(("server: MariaDB ", "server: MySQL ")) for note in notes)


def test_tls_is_served_and_recorded(tollgate):
    settings = ("--set", "redis.tls=true", "--set", "nginx.tls=true")
    result = tollgate.measure("b1", "--workload", "redis,nginx", *settings)
    assert [(trial.reason, trial.encrypted) for trial in result.trials] == [(None, True)] * 2
    raw = result.folder / result.trial(workload="nginx").raw
    assert "https://" in (raw / "client.out").read_text()


def test_a_sweep_reaches_the_tool(tollgate):
    result = tollgate.measure("b1", "--workload", "fio", "--set", "fio.size=4096,65536")
    sizes = {t.params["fio.size"]: value(t, "bytes") / value(t, "requests") for t in result.trials}
    assert sizes == pytest.approx({4096: 4096, 65536: 65536}, rel=0.02)
