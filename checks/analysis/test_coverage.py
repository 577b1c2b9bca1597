"""The 95% intervals hold the truth 93 to 97 times in a hundred."""

import math
import random

import pytest
from analysis.simulation import Setup, trial, trials
from scipy import special, stats

from tollgate_analysis import intervals, precision

# Each kind of noise, with its true geometric mean.
NOISES = {
    "log-normal": (lambda generator: generator.lognormvariate(0, 0.3), 1),
    "gamma": (lambda generator: generator.gammavariate(8, 1), math.exp(special.digamma(8))),
    "stalls": (
        lambda generator: generator.lognormvariate(0, 0.03) * math.exp(-generator.expovariate(25)),
        math.exp(-0.04),
    ),
}


def coverage(estimates, truth):
    return sum(estimate.low <= truth <= estimate.high for estimate in estimates) / len(estimates)


@pytest.mark.parametrize("blocks", [3, 4, 5])
@pytest.mark.parametrize("noise", NOISES)
def test_intervals_cover_the_truth(noise, blocks):
    generator, (draw, centre) = random.Random(blocks), NOISES[noise]
    runs = [[(0.6 * draw(generator), draw(generator)) for _ in range(blocks)] for _ in range(6000)]
    assert 0.93 <= coverage([intervals.ratio(pairs) for pairs in runs], 0.6) <= 0.97
    assert (
        0.93 <= coverage([intervals.geometric([base for _, base in pairs]) for pairs in runs], centre) <= 0.97
    )


@pytest.mark.parametrize("blocks", [4, 8, 16])
@pytest.mark.parametrize("noise", NOISES)
def test_intervals_cover_the_truth_when_precision_stops_the_run(noise, blocks):
    generator, (draw, _) = random.Random(blocks), NOISES[noise]

    def one():
        return 0.6 * draw(generator) / draw(generator)

    spread = math.sqrt(intervals.variance([math.log(one()) for _ in range(2000)]))
    target = math.expm1(1.96 * spread / math.sqrt(blocks))
    estimates = []
    for _ in range(8000):
        ratios = [one() for _ in range(3)]
        while not precision.settled(ratios, target):
            ratios.append(one())
        estimates.append(intervals.geometric(ratios))
    assert 0.93 <= coverage(estimates, 0.6) <= 0.97


def test_intervals_equal_scipys():
    first, second = [1.0, 1.4, 0.9, 1.2], [2.0, 2.9, 1.5]
    ours = intervals.arithmetic(first)
    assert (ours.low, ours.high) == pytest.approx(tuple(stats.ttest_1samp(first, 0).confidence_interval()))
    ours = intervals.difference(first, second, 0.025)
    welch = stats.ttest_ind(first, second, equal_var=False)
    assert (ours.low, ours.high) == pytest.approx(tuple(welch.confidence_interval()))


PAIR = [Setup("container/none"), Setup("container/sniffer", 0.6)]


@pytest.mark.parametrize(
    ("blocks", "noise", "reached"),
    [(0, 0, False), (7, 1e-5, False), (8, 1e-5, True), (20, 0.01, True), (20, 0.2, False)],
)
def test_precision_is_reached_once_intervals_stay_tight(blocks, noise, reached):
    assert precision.reached(trials(PAIR, blocks=blocks, noise=noise), 0.02) is reached


def test_precision_judges_the_ratio_and_not_a_drifting_baseline():
    found = [trial(setup, "redis", block, block * setup.level) for block in range(1, 9) for setup in PAIR]
    assert precision.reached(found, 0.02)
    assert not precision.reached(found[::2], 0.02)
