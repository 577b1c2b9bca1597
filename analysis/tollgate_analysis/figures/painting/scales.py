"""An axis's ends, ticks, unit and title."""

import math
from collections.abc import Callable, Iterable
from statistics import median_high

from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from tollgate_analysis import formats
from tollgate_analysis.intervals import Estimate


def extent(
    estimates: Iterable[Estimate], unit: str, ratios: bool = False, stacked: bool = False
) -> tuple[float, float, bool]:
    """An axis's ends, and whether it is logarithmic. A very wide interval runs off it."""
    estimates = list(estimates)
    values = [estimate.value for estimate in estimates] + ([1.0] if ratios else [])
    least, most = min(values), max(values)
    lowest = min([least, *(estimate.low for estimate in estimates if estimate.low is not None)])
    highest = max([most, *(estimate.high for estimate in estimates if estimate.high is not None)])
    if ratios or (least > 0 and most / least > 30 and unit != "%" and not stacked):
        return max(lowest, least / 3) / 1.15, min(highest, most * 3) * 1.15, True
    reach = 2 * max(most, -least)
    start = max(lowest, -reach) * 1.04 if lowest < 0 else 0
    return start, max(0, min(highest, reach)) * 1.04 or reach / 20 or 1, False


def mark(
    axis: Axis, set_scale: Callable[[str], None], low: float, high: float, log: bool, divisor: float
) -> None:
    if log:
        set_scale("log")
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        choices = [(1, 1.2, 1.5, 2, 3, 4, 5, 6, 7, 8, 9), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)]
        options = [
            [step * 10.0**n for n in decades for step in steps if low <= step * 10.0**n <= high]
            for steps in choices
        ]
        ticks = next(
            (ticks for ticks in options if len(ticks) <= 5), options[-1][:: len(options[-1]) // 5 + 1]
        )
    else:
        ticks = [
            tick
            for tick in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
            if low <= tick <= high
        ]
    axis.set_ticks(ticks)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value / divisor:g}"))
    axis.grid(visible=True)


def scaled_unit(estimates: list[Estimate], unit: str) -> tuple[float, str]:
    return formats.scale(
        median_high([abs(estimate.value) for estimate in estimates if estimate.value] or [0]), unit
    )


def axis_title(quantity: str, unit: str, log: bool) -> str:
    details = ", ".join(filter(None, ["per second" if unit == "/s" else unit, "log scale" if log else ""]))
    return quantity[:1].upper() + quantity[1:] + (f" ({details})" if details else "")
