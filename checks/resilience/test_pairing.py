"""The schedule under new boots at random moments, without a testbed."""

import random
from collections import Counter
from types import SimpleNamespace

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.errors import UsageError
from tollgate.model.request import Request
from tollgate.planning import schedule
from tollgate.planning.selection import Selection

CATALOGUE = Catalogue()


def plan(*configs, **fields):
    defaults = {"suite": None, "profile": "quick", "trials": 1, "duration": 1, "warmup": 1, "rules": None}
    defaults |= {"workloads": ["iperf3-tcp", "redis"], "settings": {}, "extensions": [], "seed": 1}
    return Selection(CATALOGUE, Request(configs=list(configs), **defaults | fields), {})


def play(batches, reboots):
    """The trials of one block. `reboots(cell)` tells whether the boot ends after that trial."""
    stored, boot = [], 0
    while batch := schedule.next_batch(batches, stored, str(boot)):
        for cell in batch.cells:
            fields = {"platform": cell.platform, "kind": cell.kind, "baseline": cell.baseline}
            stored.append(SimpleNamespace(cell=cell.key, trial=1, boot=str(boot), valid=True, **fields))
            assert len(stored) < 200
            if reboots(cell):
                boot += 1
                break
    return stored


def assert_paired_once(cells, stored):
    measured = {(trial.cell, trial.boot) for trial in stored}
    assert len(measured) == len(stored)
    pairs = Counter(t.cell for t in stored if t.kind == "defence" and (t.baseline.key, t.boot) in measured)
    assert pairs == {cell.key: 1 for cell in cells if cell.kind == "defence"}


def test_one_boot_measures_each_cell_once_in_the_shuffled_order():
    cells = plan("b2", "b3").cells
    batches = schedule.block(cells, 1, 5)
    order = [cell.key for batch in batches for cell in batch.cells]
    assert [trial.cell for trial in play(batches, lambda _: False)] == order


def test_every_defence_ends_with_exactly_one_pair_from_one_boot():
    cells = plan("b2", "b3").cells
    for seed in range(300):
        chance = random.Random(seed)
        stored = play(schedule.block(cells, 1, seed), lambda _, chance=chance: chance.random() < 0.25)
        assert_paired_once(cells, stored)


def test_a_defence_that_ends_every_boot_is_paired_all_the_same():
    cells = plan("b2", "b3").cells
    for seed in range(10):
        assert_paired_once(cells, play(schedule.block(cells, 1, seed), lambda cell: cell.kind == "defence"))


@pytest.mark.parametrize("count", [1, 2, 5, 12, 13, 30])
def test_shards_cover_each_defence_once_and_carry_their_baselines(count):
    sweep = {"iperf3-tcp.streams": [1, 2, 3, 4, 5]}
    whole = plan("all", settings=sweep)
    shares = [plan("all", settings=sweep, shard=(i + 1, count), seed=i).share for i in range(count)]
    assert all(shares)
    defended = Counter(cell.key for share in shares for cell in share if cell.defences)
    assert defended == {cell.key: 1 for cell in whole.cells if cell.defences}
    for share in shares:
        assert all(cell.baseline in share for cell in share if cell.baseline)
    assert max(map(len, shares)) - min(map(len, shares)) <= 4


def test_more_shards_than_cells_are_refused():
    with pytest.raises(UsageError, match="splits into at most 2"):
        plan("b3", shard=(1, 3))
