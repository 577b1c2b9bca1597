"""The stopping rule of `tollgate run --precision`."""

from tollgate_analysis import intervals
from tollgate_analysis.cells import CellResult, Sample, group
from tollgate_analysis.records import Trial

# Stopping at the first tight interval picks the runs whose spread happened to be low, and their 95% intervals
# hold the truth only 90% of the time. Requiring a tight one this many blocks earlier too makes that 94%.
CONFIRMING_BLOCKS = 6


def reached(trials: list[Trial], target: float) -> bool:
    """Whether every interval lies within `target` (0.02 for 2%) of its estimate.

    The intervals are those of the ratios, or of the values where nothing has a ratio. A cell that has yielded
    no valid trial is passed over, since more blocks would not help it.
    """
    cells = [cell for cell in group(Sample(trial, 0) for trial in trials) if cell.valid]
    baselines = {cell.baseline for cell in cells if cell.paired}
    judged = [cell for cell in cells if not cell.efficacy and (cell.paired or cell not in baselines)]
    return bool(cells) and all(settled(_samples(cell), target) for cell in judged)


def settled(samples: list[float], target: float) -> bool:
    return _tight(samples, target) and _tight(samples[:-CONFIRMING_BLOCKS], target)


def _samples(cell: CellResult) -> list[float]:
    if cell.ratio:
        return [ours / theirs for ours, theirs in cell.paired]
    return cell.values("client", cell.first.headline)


def _tight(samples: list[float], target: float) -> bool:
    mean = intervals.geometric(samples) or intervals.bounded(samples)
    return mean is not None and mean.high is not None and mean.high <= mean.value * (1 + target)
