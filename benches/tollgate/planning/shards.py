"""Splits a plan's cells. Hosts are never pooled, so a shard gets every block of its cells."""

from collections.abc import Sequence

from tollgate.errors import UsageError
from tollgate.model.cell import Cell


def _units(cells: Sequence[Cell], wanted: int) -> list[set[str]]:
    """The smallest parts to hand out, each with its own baselines and controls.

    Defences that share a baseline stay together while there are enough such groups: the baseline is then
    measured once, and they are compared on one host.
    """
    served = {other.key for cell in cells for other in cell.with_references()[:-1]}
    ends = sorted({cell.key: cell for cell in cells if cell.key not in served}.items())
    alone = [{other.key for other in cell.with_references()} for _, cell in ends]
    groups: dict[str, set[str]] = {}
    for (_, cell), keys in zip(ends, alone, strict=True):
        groups.setdefault((cell.baseline or cell).key, set()).update(keys)
    return list(groups.values()) if len(groups) >= wanted else alone


def keys(cells: Sequence[Cell], index: int, count: int) -> set[str]:
    """The cells of shard `index`, from 1.

    The split depends neither on the seed nor on the order of `cells`.
    """
    units = _units(cells, count)
    if len(units) < count:
        raise UsageError(f"--shard {index}/{count}: this plan splits into at most {len(units)}.")
    shards: list[set[str]] = [set() for _ in range(count)]
    for unit in sorted(units, key=len, reverse=True):
        min(shards, key=len).update(unit)
    return shards[index - 1]
