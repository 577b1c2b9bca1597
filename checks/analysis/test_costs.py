"""Ratios, verdicts and what stands beside them."""

import pytest
from analysis.reading import changed, report, row
from analysis.simulation import RULES, Setup, cell, eight, trial, trials

from tollgate_analysis.records import Link, Metric, Proof

NONE, SNIFFER = Setup("container/none"), Setup("container/sniffer", 0.5)


def exact(setups, workloads=("iperf3-tcp",)):
    return trials(setups, workloads, blocks=3, noise=1e-5)


def near(value):
    if isinstance(value, list):
        return list(map(near, value))
    return value and pytest.approx(value, rel=1e-3)


def test_pairing_by_block_cancels_drift():
    found = [
        trial(setup, "redis", block, 10**block * setup.level)
        for block in (1, 2, 3)
        for setup in (NONE, SNIFFER)
    ]
    cost = row(report(found), "costs", config="b3")
    assert (cost["ratio_low"], cost["ratio"], cost["ratio_high"]) == near((0.5, 0.5, 0.5))
    assert cost["value"] == near(50)


@pytest.mark.parametrize(
    ("workload", "level", "noise", "blocks", "verdict"),
    [
        ("redis", 0.5, 0.02, 5, "worse"),
        ("redis", 2, 0.02, 5, "better"),
        ("unpack", 2, 0.02, 5, "worse"),
        ("redis", 1, 0.005, 5, "no measurable difference"),
        ("redis", 0.9, 0.3, 3, "too noisy to tell"),
        ("redis", 0.5, 0.02, 1, "one trial, no interval"),
        ("redis", 0, 0.02, 3, "no ratio: a value is zero"),
    ],
)
def test_verdicts(workload, level, noise, blocks, verdict):
    found = trials([NONE, Setup("container/sniffer", level)], [workload], blocks, noise)
    assert row(report(found), "costs", config="b3")["verdict"] == verdict


@pytest.mark.parametrize(
    "fault",
    [
        {"valid": False, "reason": "the probe got through"},
        {"proof": Proof(kind="x", status="failed")},
        {"metrics": []},
    ],
)
def test_an_invalid_trial_is_counted_and_never_used(fault):
    wrong = trial(SNIFFER, "iperf3-tcp", 4, 1e15).model_copy(update=fault)
    result = report([*exact([NONE, SNIFFER]), trial(NONE, "iperf3-tcp", 4, 16e9), wrong])
    cost = row(result, "costs", config="b3")
    assert (cost["value"], cost["ratio"], cost["valid"], cost["invalid"]) == (near(8e9), near(0.5), 3, 1)
    assert row(result, "invalid")["trial"] == 4


@pytest.mark.parametrize(("cut_short", "shown"), [(False, "failed"), (True, "proven")])
def test_a_tool_that_fails_is_not_held_against_the_proof(cut_short, shown):
    fault = {"valid": False, "proof": Proof(kind="x", status="failed", cut_short=cut_short)}
    wrong = trial(SNIFFER, "iperf3-tcp", 4, 1e15).model_copy(update=fault)
    cost = row(report([*exact([NONE, SNIFFER]), wrong]), "costs", config="b3")
    assert (cost["proof"], cost["invalid"]) == (shown, 1)


def test_a_resumed_run_pairs_within_a_boot():
    later = {"boot": "container-2"}
    found = [
        *exact([NONE, SNIFFER]),
        trial(NONE, "iperf3-tcp", 4, 16e9),
        trial(SNIFFER, "iperf3-tcp", 5, 1e9),  # killed before its baseline
        trial(Setup("container/none", fields=later), "iperf3-tcp", 4, 4e9),
        trial(Setup("container/sniffer", fields=later), "iperf3-tcp", 4, 2e9),
        trial(Setup("container/none", fields=later), "iperf3-tcp", 5, 4e9),
    ]
    cost = row(report(found), "costs", config="b3")
    assert (cost["ratio_low"], cost["ratio_high"], cost["pairs"], cost["valid"]) == (
        near(0.5),
        near(0.5),
        4,
        5,
    )
    assert "1 trial without a baseline partner" in cost["notes"]


def test_a_platform_is_a_ratio_to_container_unless_it_is_emulated():
    tied = {"accelerator": "tcg", "baseline": cell("container/none", "iperf3-tcp")}
    result = report(exact([NONE, Setup("gvisor/none", 0.1), Setup("vm/none", 0.03, fields=tied)]))
    assert row(result, "costs", platform="gvisor")["ratio"] == near(0.1)
    assert row(result, "costs", platform="vm")["ratio"] is None
    assert row(report(exact(eight("kvm"))), "costs", config="b5")["ratio"] == near(0.03)


def test_differing_rules_are_named_but_a_sweep_of_rules_is_not():
    fewer = {"rules": RULES.model_copy(update={"loaded": 900, "digest": "bbbb"})}
    result = report(exact([NONE, Setup("container/suricata", 0.1), Setup("container/sniffer", fields=fewer)]))
    assert [each["rules_differ"] for each in result.tables["costs"].records] == [False, True, True]
    assert "500 can fire; not the same rules as b2" in result.tables["costs"].as_markdown()
    sweep = [
        Setup(
            f"container/{name}",
            0.5,
            {"rules.count": n},
            {"rules": RULES.model_copy(update={"digest": str(n)})},
        )
        for name in ("sniffer", "suricata")
        for n in (10, 100)
    ]
    assert not any(each["rules_differ"] for each in report(exact([NONE, *sweep])).tables["costs"].records)


def test_the_share_stopped_stands_beside_the_cost():
    shapes = [
        Metric(role="client", metric=name, value=value, unit="1")
        for name, value in (("stopped_share", 0.75), ("stopped_split", 0))
    ]
    found = exact([NONE, SNIFFER], ["iperf3-tcp", "efficacy"])
    result = report(changed(found, {"workload": "efficacy", "config": "b3"}, metrics=shapes))
    assert row(result, "costs", config="b3")["stopped"] == 0.75
    assert row(result, "efficacy", config="b3")["stopped_split"] == 0


@pytest.mark.parametrize(
    ("hook_offloads", "steps"), [(False, [0.5, 0.8, 0.25, None, 0.1]), (True, [0.5, None, None, 0.2, 0.1])]
)
def test_a_cost_splits_into_link_hook_and_matching(hook_offloads, steps):
    slow = {"link": Link(offloads=False)}
    defence = slow | {"hook": "pass-nfqueue", "control": cell("container/control", "iperf3-tcp")}
    setups = [
        NONE,
        Setup("container/control", 0.5, fields=slow),
        Setup("container/pass-nfqueue", 0.4, fields={"link": Link(offloads=hook_offloads)}),
        Setup("container/suricata", 0.1, fields=defence),
    ]
    split = row(report(exact(setups)), "split")
    assert [split[step] for step in ("link", "hook", "matching", "hook_and_matching", "total")] == near(steps)


@pytest.mark.parametrize(
    ("workload", "alone", "chain", "predicted", "verdict"),
    [
        ("redis", (1 / 2, 1 / 3), 1 / 4, 1 / 4, "the costs add up"),
        ("redis", (1 / 2, 1 / 3), 1 / 6, 1 / 4, "more than the sum"),
        ("unpack", (2, 3), 3, 4, "less than the sum"),
        ("redis", (1 / 2,), 1 / 4, None, "cannot tell: b was not measured alone"),
    ],
)
def test_a_chains_costs_add_as_time(workload, alone, chain, predicted, verdict):
    parts = [Setup(f"container/{name}", level) for name, level in zip("ab", alone, strict=False)]
    found = row(report(exact([NONE, *parts, Setup("container/a+b", chain)], [workload])), "chains")
    assert (found["predicted"], found["verdict"]) == (near(predicted), verdict)


def test_a_parameter_left_at_its_default_is_a_point_of_the_sweep():
    hooked = {"hook": "pass-nfqueue"}
    setups = [
        Setup(f"container/{name}", level, params, hooked if name == "sniffer" else {})
        for params, levels in (({}, (1, 0.8, 0.4)), ({"redis.size": 4096}, (0.5, 0.3, 0.03)))
        for name, level in zip(("none", "pass-nfqueue", "sniffer"), levels, strict=True)
    ]
    result = report(exact(setups, ["redis"]), parameters={"redis.size": [64, 4096]})
    assert [each["matching"] for each in result.tables["split"].records] == near([0.5, 0.1])
    assert [x for x, _ in result.figures["sweeps"][0].panels[0].curves[0].points] == [64, 4096]


@pytest.mark.parametrize(
    ("roles", "detail", "text"),
    [
        (["host", "security", "security"], True, "security saturated"),
        (["host", "security", None], True, "bottleneck varies"),
        (["host", None, None], True, "security busiest, at 85%"),
        ([None, None, None], False, "bottleneck unknown"),
    ],
)
def test_the_bottleneck_is_what_most_trials_show(roles, detail, text):
    loads = {"client": 0.1, "security": 0.85, "server": 0.3} if detail else {}
    metrics = [Metric(role=role, metric="cpu_utilisation", value=loads[role], unit="1") for role in loads]
    found = [
        trial(NONE, "redis", block, 1, metrics).model_copy(update={"saturated": role})
        for block, role in enumerate(roles, 1)
    ]
    assert report(found).costs[0].bottleneck == text


@pytest.mark.parametrize(("rate", "size", "noted"), [(2, 63000, True), (2, 9000, False), (0.5, 63000, False)])
def test_a_defence_that_wins_by_larger_packets_is_explained(rate, size, noted):
    def sent(size):
        counts = {"tx_bytes": 100 * size, "tx_packets": 100}
        return [Metric(role="client", metric=name, value=counts[name], unit="1") for name in counts]

    found = [
        each
        for block in (1, 2, 3)
        for each in (
            trial(NONE, "netperf-stream", block, 5e9, sent(9000)),
            trial(SNIFFER, "netperf-stream", block, rate * 5e9 + block, sent(size)),
        )
    ]
    assert ("packets 7 times as large" in row(report(found), "costs", config="b3")["notes"]) == noted


def spending(setup, block, own, whole, memory=0):
    """5 GB in 5 s, as a million requests. `own` and `whole` are CPU seconds for each GB."""
    values = {("client", "bytes"): 5e9, ("client", "requests"): 1e6, ("security", "memory_peak"): memory}
    for role, per_gb in (("security", own), ("testbed", whole)):
        values |= {(role, "cpu_per_gb"): per_gb, (role, "cpu_per_request"): per_gb * 5e-6}
    if setup is not NONE:
        values["security", "defence_startup"] = 1
    metrics = [
        Metric(role=role, metric=name, value=value, unit="1") for (role, name), value in values.items()
    ]
    return trial(setup, "iperf3-tcp", block, 8e9, metrics)


def test_added_cpu_is_a_paired_difference_with_its_interval():
    found = [spending(NONE, n, 0, 10 * n) for n in (1, 2, 3)]
    found += [spending(SNIFFER, n, 0.5, 10 * n + added) for n, added in ((1, 0.9), (2, 1), (3, 1.1))]
    cost = row(report(found), "costs", config="b3")
    # Student's t for two degrees of freedom is 4.303, and the standard error is 0.1 / sqrt(3).
    assert [cost[f"added_cpu{end}"] for end in ("_low", "", "_high")] == near([0.7516, 1, 1.2484])
    assert cost["cpu_unit"] == "s/GB"


@pytest.mark.parametrize(
    ("own", "whole", "cores", "gigabits", "requests"),
    [(0.8, 1.5, 0.8, 10, 250_000), (0, 1.4, 0.4, 20, 500_000), (0.001, 0.99, None, None, None)],
    ids=["in user space", "in the kernel, charged to the senders", "too little to measure"],
)
def test_capacity_is_work_for_each_core_that_the_defence_used(own, whole, cores, gigabits, requests):
    found = [
        each
        for n in (1, 2)
        for each in (spending(NONE, n, 0, 1, 1e6), spending(SNIFFER, n, own, whole, 91e6))
    ]
    cost = row(report(found), "costs", config="b3")
    assert [cost["cores"], cost["bits_per_core"], cost["requests_per_core"]] == near(
        [cores, gigabits and gigabits * 1e9, requests]
    )
    assert cost["memory"] == near(90e6)
    assert row(report(found), "costs", config="b1")["bits_per_core"] is None
