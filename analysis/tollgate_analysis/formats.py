"""Numbers as text for people."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Value

TIMES = "\N{MULTIPLICATION SIGN}"
ABOUT = "\N{ALMOST EQUAL TO}"
PLUS_MINUS = "\N{PLUS-MINUS SIGN}"
DASH = "\N{EN DASH}"

_SMALL = [(1.0, ""), (1e-3, "m"), (1e-6, "\N{MICRO SIGN}"), (1e-9, "n")]
_LARGE = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")]


def plain(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def settings(params: Mapping[str, Value], separator: str = ", ") -> str:
    return separator.join(f"{name}={plain(value)}" for name, value in sorted(params.items()))


def number(value: float, digits: int = 3) -> str:
    """With so many significant digits, and an exponent only at the extremes."""
    if value == 0:
        return "0"
    rounded = float(f"{value:.{digits}g}")
    if not 1e-4 <= abs(rounded) < 1e9:
        return f"{value:.{digits - 1}e}"
    return f"{rounded:,.{decimals(rounded, digits)}f}"


def decimals(value: float, digits: int = 3) -> int:
    """The decimal places that give `value` so many significant digits, but at most six."""
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}")))) if value else digits
    return min(6, max(0, digits - 1 - magnitude))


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


def quantity(value: float, unit: str) -> str:
    return amount(Estimate(value, None, None, 1), unit)


def with_margin(estimate: Estimate | None, divisor: float = 1) -> str:
    """A difference and the half-width of its interval, to the same decimal place."""
    if estimate is None:
        return ""
    value = estimate.value / divisor
    if estimate.high is None:
        return f"{value:+,.{decimals(value)}f}"
    half = estimate.high / divisor - value
    places = decimals(max(abs(value), half))
    return f"{value:+,.{places}f} {PLUS_MINUS}{half:,.{places}f}"


def added(estimate: Estimate | None, unit: str) -> str:
    if estimate is None:
        return ""
    divisor, shown = scale(max(abs(estimate.value), (estimate.high or estimate.value) - estimate.value), unit)
    return f"{with_margin(estimate, divisor)} {shown}"


def factor(value: float, uncertain: bool = False) -> str:
    """An uncertain ratio gets a mark, and one digit less."""
    return f"{ABOUT}{number(value, 2)}{TIMES}" if uncertain else f"{number(value)}{TIMES}"


def times(estimate: Estimate | None, uncertain: bool = False) -> str:
    return f"{factor(estimate.value, uncertain)} {span(estimate)}".strip() if estimate else ""


def change(ratio: Estimate | None) -> str:
    """A ratio as a rise or fall in percent."""
    if ratio is None or ratio.low is None or ratio.high is None:
        return ""
    value, low, high = (
        f"{each - 1:+.1%}" if each < 1000 else ">+99,900%" for each in (ratio.value, ratio.low, ratio.high)
    )
    return f"{value} [{low}, {high}]"


def percent(share: float) -> str:
    """Never rounds a part to all or to nothing."""
    value = share * 100
    if 99.9 < value < 100:
        return ">99.9%"
    if 0 < value < 0.1:
        return "<0.1%"
    return f"{value:.1f}%" if 0 < value < 9.95 or 99 < value < 100 else f"{value:,.0f}%"


def count(n: int, noun: str) -> str:
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def extremes(values: Iterable[float], show: Callable[[float], str]) -> str:
    """Such as "10 to 1,000", or one figure if both ends read the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(show, ordered[:1] + ordered[-1:])))


def some(names: Sequence[str], most: int = 3) -> str:
    """Such as "a, b and c", or "a, b, c and 4 more"."""
    *first, last = names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(first)} and {last}" if first else last


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def metric(name: str) -> str:
    return name.replace("_", " ")


def printable(text: str) -> str:
    """A tool's output or a rule's message must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def share(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return percent(estimate.value)
    return f"{percent(estimate.value)} [{percent(estimate.low)}{DASH}{percent(estimate.high)}]"
