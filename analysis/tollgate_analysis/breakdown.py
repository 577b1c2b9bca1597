"""Where a cost comes from: link settings, hook and matching; and each defence of a chain."""

from tollgate_analysis import costs, formats, intervals
from tollgate_analysis.cells import CellResult, blocks, headlines
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.study import ResultSet, Study
from tollgate_analysis.table import Row, Table, about, interval_fields
from tollgate_analysis.tidy import Field

_ADDITIVITY = {
    costs.WORSE: "more than the sum",
    costs.BETTER: "less than the sum",
    costs.SAME: "the costs add up",
}


def split(study: Study) -> Table:
    return Table(
        "split",
        "Link settings, hook and matching",
        "Each step is a ratio to the step before it, so the steps multiply to the total. Link settings: the "
        "control over the baseline. Hook: the hook that inspects nothing. Matching: the defence over "
        "its hook.",
        [row for results in study.sets for cell in results.cells if (row := _split(results, cell))],
    )


def _split(results: ResultSet, cell: CellResult) -> Row | None:
    if not (cell.undefended and headlines(cell, cell.undefended)) or cell.efficacy:
        return None
    hook = results.sibling(cell, f"{cell.first.platform}/{cell.first.hook}") if cell.first.hook else None
    # A hook's cell with other link settings is unusable: their cost would count as the hook's or as matching.
    if hook and (hook is cell or hook.first.link != cell.first.link):
        hook = None
    if not (hook or cell.control):
        return None
    plain = cell.control or cell.undefended
    steps = {
        "link": (cell.control, cell.undefended),
        "hook": (hook, plain),
        "matching": (cell, hook),
        "hook_and_matching": (None if hook else cell, plain),
        "total": (cell, cell.undefended),
    }
    data: dict[str, Field] = {}
    shown = {}
    for step, (upper, lower) in steps.items():
        ratio = intervals.ratio(headlines(upper, lower)) if upper and lower else None
        data |= interval_fields(step, ratio)
        shown["Link settings" if step == "link" else step.replace("_", " ").capitalize()] = _shown(ratio)
    return about(cell, data, shown)


def chains(study: Study) -> Table:
    return Table(
        "chains",
        "Do a chain's costs add up?",
        "Costs add as time per unit of work. The prediction is the ratio that the chain would have if each "
        "of its defences added the time that it adds alone, in the same block.",
        [
            _chain(results, cell)
            for results in study.sets
            for cell in results.cells
            if "+" in cell.first.defence and _ratio(cell)
        ],
    )


def _shown(ratio: Estimate | None) -> str:
    return formats.times(ratio, costs.is_uncertain(ratio))


def _ratio(cell: CellResult) -> Estimate | None:
    """The ratio to no defence, also under --against."""
    return (
        intervals.ratio(headlines(cell, cell.undefended)) if cell.undefended and not cell.efficacy else None
    )


def _chain(results: ResultSet, cell: CellResult) -> Row:
    names = cell.first.defence.split("+")
    parts = {name: results.sibling(cell, f"{cell.first.platform}/{name}") for name in names}
    present = [part for name in names if (part := parts[name]) and _ratio(part)]
    pairs = _predictions(cell, present) if len(present) == len(names) else []
    predicted = intervals.geometric([prediction for _, prediction in pairs])
    excess = intervals.ratio(pairs)
    if absent := [name for name, part in parts.items() if part not in present]:
        verdict = f"cannot tell: {', '.join(absent)} was not measured alone"
    elif excess:
        judged = costs.judge(excess, cell.first.higher_is_better)
        verdict = _ADDITIVITY.get(judged, judged)
    else:
        verdict = costs.NOISY
    return about(
        cell,
        interval_fields("ratio", _ratio(cell))
        | interval_fields("predicted", predicted)
        | interval_fields("excess", excess)
        | {"verdict": verdict},
        {
            "Measured": _shown(_ratio(cell)),
            "Predicted": _shown(predicted),
            "Measured over predicted": _shown(excess),
            "Verdict": verdict,
        },
    )


def _predictions(cell: CellResult, parts: list[CellResult]) -> list[tuple[float, float]]:
    """The chain's measured and predicted ratio in each block."""
    assert cell.undefended
    power = -1 if cell.first.higher_is_better else 1  # turns a headline into time, and back
    pairs = []
    for block in blocks([cell, cell.undefended, *parts]):
        if not all(sample.headline for sample in block):
            return []
        chain, base, *alone = ((sample.headline or 0) ** power for sample in block)
        summed = base + sum(time - base for time in alone)
        if summed <= 0:
            return []
        pairs.append(((chain / base) ** power, (summed / base) ** power))
    return pairs
