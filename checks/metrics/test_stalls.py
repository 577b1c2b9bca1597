"""A stall is neither multiplied into many latencies nor taken for a low rate."""

import re
from pathlib import Path

import pytest

from support.command import value

pytestmark = pytest.mark.live

STALLING = ("--with", Path(__file__).with_name("stalling.nix"))


def test_wrk_s_latencies_are_those_of_its_requests(tollgate):
    result = tollgate.measure("b1", *STALLING, "--workload", "slow-once")
    trial = result.trial()
    printed = (result.folder / trial.raw / "client.out").read_text()
    buckets = [tuple(map(int, row)) for row in re.findall(r"^histogram (\d+) (\d+)$", printed, re.MULTILINE)]
    assert sum(count for _, count in buckets) == value(trial, "requests")
    assert buckets[-1][0] >= 300_000
    # With one request at a time, mean latency times rate is at most 1. wrk's correction would give over 10.
    assert value(trial, "latency_mean") * value(trial, "rate") <= 1


def test_a_lost_datagram_makes_udp_round_trips_invalid(tollgate):
    result = tollgate.measure("container/lossy", *STALLING, "--workload", "netperf-udp-rr")
    assert result.trial(defence="none").valid
    assert "waited for one response" in result.trial(defence="lossy").reason
