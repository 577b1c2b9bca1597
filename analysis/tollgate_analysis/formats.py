"""Numbers as text for people."""

import math
from collections.abc import Mapping

from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Value

TIMES = "\N{MULTIPLICATION SIGN}"
DASH = "\N{EN DASH}"

_SMALL = [(1.0, ""), (1e-3, "m"), (1e-6, "\N{MICRO SIGN}"), (1e-9, "n")]
_LARGE = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")]


def plain(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def settings(params: Mapping[str, Value], separator: str = ", ") -> str:
    return separator.join(f"{name}={plain(value)}" for name, value in sorted(params.items()))


def number(value: float) -> str:
    """Three significant digits, with an exponent only at the extremes."""
    if value == 0:
        return "0"
    rounded = float(f"{value:.3g}")
    if not 1e-4 <= abs(rounded) < 1e9:
        return f"{value:.2e}"
    return f"{rounded:,.{max(0, 2 - math.floor(math.log10(abs(rounded))))}f}"


def scale(value: float, unit: str) -> tuple[float, str]:
    """The divisor and the prefixed unit in which `value` reads best."""
    if unit == "1":
        return 1, ""
    small, large = unit in ("s", "s/GB", "s/req"), unit in ("bit/s", "B", "B/s", "1/s", "J", "W")
    if value == 0 or not (small or large):
        return 1, "/s" if unit == "1/s" else unit
    steps = _SMALL if small else _LARGE
    divisor, prefix = next((step for step in steps if float(f"{abs(value):.3g}") >= step[0]), steps[-1])
    return divisor, prefix + unit.removeprefix("1")


def amount(estimate: Estimate | None, unit: str, interval: bool = True) -> str:
    if estimate is None:
        return ""
    divisor, shown = scale(estimate.value, unit)
    text = f"{number(estimate.value / divisor)} {shown}".replace(" /", "/").strip()
    return f"{text} {span(estimate, divisor)}".strip() if interval else text


def span(estimate: Estimate, divisor: float = 1) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"[{number(estimate.low / divisor)}{DASH}{number(estimate.high / divisor)}]"


def times(estimate: Estimate | None) -> str:
    return f"{number(estimate.value)}{TIMES} {span(estimate)}".strip() if estimate else ""


def percent(share: float) -> str:
    """Never rounds a part to all or to nothing."""
    value = share * 100
    if 99.9 < value < 100:
        return ">99.9%"
    if 0 < value < 0.1:
        return "<0.1%"
    return f"{value:.1f}%" if 0 < value < 10 or 99 < value < 100 else f"{value:,.0f}%"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + "s" * (n != 1)


def share(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return percent(estimate.value)
    return f"{percent(estimate.value)} [{percent(estimate.low)}{DASH}{percent(estimate.high)}]"
