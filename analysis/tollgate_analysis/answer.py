"""The report's opening: what the defences cost and whether they were protecting, in two sentences."""

from collections import defaultdict
from collections.abc import Callable

from tollgate_analysis import costs, formats, protection
from tollgate_analysis.cells import CellResult
from tollgate_analysis.costs import Cost

MOST_NAMED = 3  # with more configurations than this, the sentence gives only the extremes

_OUTCOMES = {
    "failed": "failed for",
    "unproven": "is missing for",
    "bypassed": "ended inside the workload's flows (bypassed) for",
    "probed": "ran only beside the workload's flows (probed) for",
    "proven": "held for",
}


def sentences(found: list[Cost], subjects: list[CellResult]) -> list[str]:
    return list(filter(None, [_cost(found), _protection(subjects)]))


def _cost(found: list[Cost]) -> str:
    rated = [cost for cost in found if cost.cell.has_cost and cost.cell.ratio]
    if not rated:
        if not any(cost.cell.valid for cost in found):
            return "No cost can be given, since no trial that measures one is valid."
        return "No cost can be given, since no valid trial has a baseline to be compared with."
    # Quote emulated ratios only if there are no others.
    rated = [cost for cost in rated if not cost.cell.emulated] or rated
    noisy = sum(cost.verdict == costs.NOISY for cost in rated)
    if noisy == len(rated):
        return "The trials are too noisy to tell any cost."
    references = {cost.cell.baseline.label for cost in rated if cost.cell.baseline}
    named = len(references) == 1 and any(cost.cell.unusual_baseline for cost in rated)
    reference = references.pop() if named else "the baseline"
    speeds = [cost for cost in rated if not cost.cell.measures_latency]
    delays = [cost for cost in rated if cost.cell.measures_latency]
    parts = [
        _clause(speeds, _speed, formats.percent, ("keeps", "keep"), f"of the performance of {reference}"),
        _clause(delays, _ratio, formats.factor, ("has", "have"), f"the latency of {reference}"),
    ]
    if noisy:
        parts.append(f"{noisy} of the {len(rated)} ratios {'is' if noisy == 1 else 'are'} too noisy to tell")
    single = all(len(cost.cell.paired) == 1 for cost in rated)
    text = "; ".join(filter(None, parts)) + (", going by one trial each." if single else ".")
    return text.replace("the", "The", 1) if text.startswith("the ") else text


def _clause(
    found: list[Cost],
    size: Callable[[Cost], float],
    show: Callable[[float], str],
    verb: tuple[str, str],
    of_what: str,
) -> str:
    """Such as "A keeps 10% to 30% of X and B keeps 60%". `verb` holds its singular and its plural."""

    def amount(*ends: Cost) -> str:
        rough = "roughly " if any(cost.uncertain for cost in ends) else ""
        return rough + formats.extremes(map(size, ends), show)

    ordered = sorted(found, key=size)
    by_name: dict[str, list[Cost]] = defaultdict(list)
    for cost in ordered:
        by_name[_name(cost.cell)].append(cost)
    if len(by_name) > MOST_NAMED:
        least, most = (f"{amount(cost)} ({_place(cost.cell)})" for cost in (ordered[0], ordered[-1]))
        return f"the {len(by_name)} configurations {verb[1]} from {least} to {most} {of_what}"
    parts = [f"{name} {verb[0]} {amount(each[0], each[-1])}" for name, each in by_name.items()]
    return formats.some([f"{parts[0]} {of_what}", *parts[1:]]) if parts else ""


def _name(cell: CellResult) -> str:
    details = ", ".join(filter(None, ["emulated" if cell.emulated else "", cell.set_name]))
    return f"{cell.name} ({details})" if details else cell.name


def _place(cell: CellResult) -> str:
    return ", ".join(filter(None, [f"{_name(cell)} on {cell.workload}", cell.point]))


def _ratio(cost: Cost) -> float:
    assert cost.cell.ratio
    return cost.cell.ratio.value


def _speed(cost: Cost) -> float:
    """The ratio, inverted for a time, so that more is better."""
    return _ratio(cost) if cost.cell.first.higher_is_better else 1 / _ratio(cost)


def _protection(subjects: list[CellResult]) -> str:
    by_name: dict[str, list[CellResult]] = defaultdict(list)
    for cell in subjects:
        by_name[_name(cell)].append(cell)
    by_status: dict[str, list[str]] = defaultdict(list)
    for name, cells in by_name.items():
        by_status[protection.status(*cells)].append(name)
    if not by_name:
        return ""
    if list(by_status) == ["proven"]:
        text = "The proof held in every valid trial"
    else:
        parts = [
            f"{_OUTCOMES[each]} {formats.some(by_status[each])}" for each in _OUTCOMES if each in by_status
        ]
        text = f"The proof {'; it '.join(parts)}"
    faults: dict[str, Callable[[list[CellResult]], bool]] = {
        "rules dropped good traffic in": lambda cells: any(hit.drops for cell in cells for hit in cell.hits),
        "no rule can fire in": lambda cells: all(cell.rules and cell.rules.applicable == 0 for cell in cells),
        "no rule blocks in": lambda cells: all(cell.rules and cell.rules.blocking == 0 for cell in cells),
    }
    buts = [
        f"{fault} {formats.some(names)}"
        for fault, holds in faults.items()
        if (names := [name for name, cells in by_name.items() if holds(cells)])
    ]
    return f"{text}, but {', and '.join(buts)}." if buts else f"{text}."
