"""Cells, baselines and the order of a block."""

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.errors import UsageError
from tollgate.model.plan import Plan
from tollgate.model.request import Request
from tollgate.planning import schedule
from tollgate.planning.selection import Selection


def plan(configs, workloads=("redis",), **settings):
    request = Request(
        configs=configs,
        workloads=workloads,
        suite=None,
        profile="quick",
        trials=3,
        duration=2,
        warmup=1,
        settings={key.replace("_", "."): values for key, values in settings.items()},
        rules=None,
        extensions=[],
        seed=1,
    )
    return Selection(Catalogue(), request, {})


def test_all_is_the_eight_and_the_baseline_of_b4():
    configs = [cell.config for cell in plan(["all"]).cells]
    assert configs == ["b1", "b2", "b3", "container-in-vm/none", "b4", "b5", "b6", "b7", "b8"]


def test_a_baseline_follows_the_workloads_sweep_but_not_the_rules():
    cells = plan(["b3"], redis_connections=[1, 2], rules_count=[10, 20]).cells
    assert {(cell.point, cell.baseline.point) for cell in cells if cell.baseline} == {
        (f"redis.connections={n},rules.count={count}", f"redis.connections={n}")
        for n in (1, 2)
        for count in (10, 20)
    }
    assert len(cells) == 6


def test_another_allotment_needs_another_boot():
    boots = schedule.boots(plan(["b7"], security_cpus=[1, 2]))
    assert [[cell.config for cell in cells] for cells in boots] == [["b5", "b7"], ["b5", "b7"]]


def test_a_block_starts_each_defence_once_in_an_order_that_the_seed_decides():
    cells = plan(["b2", "b3"], ["redis", "iperf3-tcp"]).cells

    def orders(seed):
        return [
            tuple(batch.cells[0].config for batch in schedule.block(cells, number, seed))
            for number in range(60)
        ]

    assert all(sorted(order) == ["b1", "b2", "b3"] for order in orders(1))
    assert len(set(orders(1))) == 6
    assert orders(1) == orders(1) != orders(2)


def repeat(**fields):
    whole = plan(["b2", "b3", "b7"], ["redis", "fio"], fio_size=[4096, 8192]).request
    return Selection(Catalogue(), whole.model_copy(update=fields), {})


@pytest.mark.parametrize("common_rules", [False, True])
def test_a_repeat_measures_the_named_part_with_its_baselines(common_rules):
    part = repeat(only_configs=["B3"], only_workloads=["redis"], common_rules=common_rules)
    assert [cell.key for cell in part.share] == ["container/none redis", "container/sniffer redis"]
    # The common rules are those of every defence in the original.
    assert ("suricata" in part.contents) == common_rules


@pytest.mark.parametrize("fields", [{"only_configs": ["b3", "b8"]}, {"only_workloads": ["nginx"]}])
def test_a_repeat_refuses_what_the_original_did_not_measure(fields):
    with pytest.raises(
        UsageError, match=r"no such part: (b8|nginx).\n  It measured b2, b3, b7 on redis, fio"
    ):
        repeat(**fields)


def test_a_sweep_keeps_every_link_and_what_its_parameter_means():
    selection = plan(["b3"], link_mtu=[1500, 9000])
    links = Plan.links.fget(selection)  # it reads only the cells, which need no kit
    assert {config: [link.mtu for link in each] for config, each in links.items()} == {
        "b1": [1500, 9000],
        "b3": [1500, 9000],
    }
    assert list(selection.legends) == ["link.mtu"]
    assert selection.legends["link.mtu"].description == selection.catalogue.params["link"]["mtu"].description
