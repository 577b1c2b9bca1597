"""Several netfilter queues share the flows, and their number follows the security role's CPUs."""

from pathlib import Path

import pytest

from support.command import value
from tollgate.catalogue.loader import Catalogue
from tollgate.model.request import Request
from tollgate.planning.selection import Selection

QUEUES = Path(__file__).with_name("queues.nix")


def select(configs, settings):
    request = Request(
        configs=configs,
        workloads=["iperf3-tcp"],
        suite=None,
        profile="quick",
        trials=1,
        duration=1,
        warmup=1,
        settings=settings,
        rules=None,
        extensions=[QUEUES],
        seed=1,
    )
    return Selection(Catalogue([QUEUES]), request, {})


def counts(selection, defence, name):
    return [selection.values(cell, defence)[name] for cell in selection.cells if cell.defence == defence]


def test_queues_and_threads_follow_the_cpus_unless_they_are_set():
    following = {"suricata": "queues", "sniffer": "queues", "suricata-afpacket": "threads"}
    configs = [f"vm/{name}" for name in (*following, "pass-nfqueue", "spread")]
    selection = select(configs, {"security.cpus": [1, 4, 100], "pass-nfqueue.queues": [2]})
    for defence, name in following.items():
        assert counts(selection, defence, name) == [1, 4, 64]
    assert counts(selection, "pass-nfqueue", "queues") == [2, 2, 2]
    assert counts(selection, "spread", "queues") == [3, 3, 3]
    assert [key for key, values in selection.parameters.items() if len(values) > 1] == ["security.cpus"]


@pytest.mark.live
def test_flows_are_spread_and_each_keeps_to_one_queue(tollgate):
    result = tollgate.measure(
        "container/spread",
        "--with",
        QUEUES,
        "--workload",
        "nginx,netperf-rr",
        "--set",
        "nginx.connections=90",
    )

    def shares(workload):
        trial = result.trial(defence="spread", workload=workload)
        packets = [value(trial, f"defence_queue{number}", "security") for number in range(3)]
        return sorted(count / sum(packets) for count in packets)

    assert shares("nginx")[0] > 0.05
    # Each direction has half of the packets, so this share means that both went to the same queue.
    assert shares("netperf-rr")[-1] > 0.9
