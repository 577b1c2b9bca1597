"""Whether a repeat of a run found the same ratios as the original."""

import math
from dataclasses import dataclass

from rich.console import Console

from tollgate_analysis import caveats, formats, intervals, terminal
from tollgate_analysis.cells import CellResult
from tollgate_analysis.conditions import differences
from tollgate_analysis.costs import costs, is_uncertain
from tollgate_analysis.gate.changes import lost_proof
from tollgate_analysis.gate.matching import match
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.study import Study

AGREES, DIFFERS, UNCLEAR = "agrees", "differs", "cannot tell"

TOLERANCE = 1.10  # two ratios within this factor of each other are the same result
TAIL = 0.05  # for each of the two one-sided tests

_STYLES = {AGREES: "green", DIFFERS: "bold red", UNCLEAR: "yellow"}


@dataclass(frozen=True)
class Repeat:
    original: CellResult | None
    cell: CellResult
    verdict: str
    reason: str = ""
    change: Estimate | None = None  # the repeat's ratio over the original's


def judge(original: Study, repeat: Study) -> list[Repeat]:
    return [_judge(then, now) for then, now in match(original, repeat) if now and not now.efficacy]


def _judge(then: CellResult | None, now: CellResult) -> Repeat:
    if then is None or not then.ratio:
        return Repeat(then, now, UNCLEAR, "the original has no such ratio")
    if now.failed_proofs and not then.failed_proofs:
        return Repeat(then, now, DIFFERS, f"the proof failed in {formats.count(now.failed_proofs, 'trial')}")
    if lost := lost_proof(then, now):
        return Repeat(then, now, DIFFERS, lost)
    if then.emulated != now.emulated:
        return Repeat(then, now, UNCLEAR, "only one of the two was emulated")
    if not now.ratio or min(then.ratio.n, now.ratio.n) < 2:
        return Repeat(then, now, UNCLEAR, "each run needs two valid trials with a baseline")
    after, before = ([math.log(ours / theirs) for ours, theirs in cell.paired] for cell in (now, then))
    change = intervals.difference(after, before, TAIL).exp()
    assert change.low is not None and change.high is not None
    if change.low >= 1 / TOLERANCE and change.high <= TOLERANCE:
        return Repeat(then, now, AGREES, "", change)
    apart = change.low > TOLERANCE or change.high < 1 / TOLERANCE
    return Repeat(then, now, DIFFERS if apart else UNCLEAR, "", change)


def show(original: Study, repeat: Study, console: Console) -> None:
    found = judge(original, repeat)
    console.print()
    terminal.say(console, f"Against the original, {original.folders[0].path}", "bold")
    for each in found:
        terminal.say(console, f"{each.cell.where}: {each.verdict}", _STYLES[each.verdict])
        ratios = {"now": each.cell.ratio, "was": each.original.ratio if each.original else None}
        facts = [
            f"{when} {formats.factor(ratio.value, is_uncertain(ratio))}"
            for when, ratio in ratios.items()
            if ratio
        ]
        terminal.say(console, ", ".join([*facts, formats.change(each.change) or each.reason]), indent=4)
    counts = (f"{verdict}: {sum(each.verdict == verdict for each in found)}" for verdict in _STYLES)
    terminal.say(
        console,
        f"{', '.join(counts).capitalize()}. A ratio agrees if its whole 90% interval of change lies within "
        f"{TOLERANCE - 1:.0%}, and differs if all of it lies beyond.",
    )
    for line in caveats.of_runs(original) + caveats.of_cells(costs(original)):
        terminal.say(console, f"In the original: {line}", "yellow")
    other = differences(original.folders[0], repeat.folders[0])
    # Repeating a part changes the kit's and the definitions' hashes.
    if len(repeat.cells) < len(original.cells):
        other = [
            each for each in other if each.what not in ("kit", "definitions") and each.second != "absent"
        ]
    if other:
        terminal.say(console, f"The two runs differ in {formats.some([each.what for each in other], 6)}.")
