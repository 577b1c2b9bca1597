"""Sets the figures of the papers in papers/ beside ours."""

import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from statistics import fmean

from pydantic import BaseModel, ConfigDict

from tollgate_analysis import formats, intervals
from tollgate_analysis.cells import CellResult, blocks
from tollgate_analysis.costs import is_uncertain
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.quantities import QUANTITIES
from tollgate_analysis.records import Value
from tollgate_analysis.study import ResultSet, Study
from tollgate_analysis.table import Row, Table, interval_fields

AGREES, DIFFERS, UNTESTABLE = "agrees", "differs", "not testable on this host"

NEAR = 1.25  # a paper's ratio within this factor of 1 reads as "about the same"
FAR = 2.0  # how far other hardware may move a larger effect


class Claim(BaseModel):
    """A quantity's mean over `configs` and `workloads`. With `against`, its ratio to the mean over those."""

    model_config = ConfigDict(extra="forbid")

    says: str
    section: str
    configs: list[str]  # platform/defence
    against: list[str] = []
    workloads: list[str]
    params: dict[str, Value] = {}
    at_least: dict[str, float] = {}  # parameters below which the quantity is always zero
    quantity: str
    paper: tuple[float, float] | str  # its values for `configs` and `against`, or its words
    agrees: tuple[float, float] | None = None
    needs: str | None = None  # what it takes to run `configs`, where Tollgate does not ship that

    @property
    def band(self) -> tuple[float, float] | None:
        """The results that agree with the paper."""
        if self.agrees or isinstance(self.paper, str):
            return self.agrees
        ratio = self.paper[0] / self.paper[1]
        if 1 / NEAR < ratio < NEAR:
            return ratio / NEAR, ratio * NEAR
        return (max(ratio / FAR, 1), ratio * FAR) if ratio > 1 else (ratio / FAR, min(ratio * FAR, 1))


class Paper(BaseModel):
    title: str
    claim: list[Claim]


@dataclass(frozen=True)
class Outcome:
    verdict: str
    reason: str = ""
    ours: Estimate | None = None
    point: str = ""


def papers() -> dict[str, Paper]:
    """By the name of the suite that repeats each."""
    entries = sorted((files(__package__) / "papers").iterdir(), key=lambda entry: entry.name)
    return {
        entry.name.removesuffix(".toml"): Paper.model_validate(
            tomllib.loads(entry.read_text(encoding="utf-8"))
        )
        for entry in entries
    }


def table(study: Study) -> Table:
    known = papers()
    rows: list[Row] = []
    titles: dict[str, None] = {}
    for results in study.sets:
        suites = {folder.run.suite for folder in results.folders}
        for suite in sorted({suite if suite and suite in known else "hypershield" for suite in suites}):
            paper = known[suite]
            titles[f"“{paper.title}”"] = None
            rows += [
                _row(results, paper, claim, outcome)
                for claim in paper.claim
                for outcome in _test(results, claim)
            ]
    note = (
        f"From {' and '.join(titles)}. A claim agrees if our whole interval lies in the stated range, "
        "and differs if all of it lies outside. Emulated trials test no claim."
    )
    fold = f"{sum(row.folded for row in rows)} of the {len(rows)} claims cannot be tested by this run"
    return Table("claims", "The paper's claims", note, sorted(rows, key=lambda row: row.folded), fold)


def _row(results: ResultSet, paper: Paper, claim: Claim, outcome: Outcome) -> Row:
    ratio = None if isinstance(claim.paper, str) else claim.paper[0] / claim.paper[1]
    low, high = claim.band or (None, None)
    unit = QUANTITIES[claim.quantity].unit
    says = f"{claim.says} ({outcome.point})" if outcome.point else claim.says
    return Row(
        {
            "set": results.name,
            "paper": paper.title,
            "section": claim.section,
            "claim": says,
            "paper_ratio": ratio,
            **interval_fields("ours", outcome.ours),
            "unit": "ratio" if claim.against else unit,
            "agrees_from": low,
            "agrees_to": high if high != math.inf else None,
            "verdict": outcome.verdict,
            "reason": outcome.reason,
        },
        {
            "Set": results.name,
            "Claim": says,
            "Section": claim.section,
            "Paper": str(claim.paper) if ratio is None else formats.number(ratio) + formats.TIMES,
            "Ours": formats.times(outcome.ours, is_uncertain(outcome.ours))
            if claim.against
            else formats.amount(outcome.ours, unit),
            "Agrees if": _range(claim.band, formats.TIMES if claim.against else formats.scale(0, unit)[1]),
            "Verdict": outcome.verdict,
            "Remark": outcome.reason,
        },
        # If the paper gives no number, show ours, so that a reader can compare it with the paper's plot.
        folded=outcome.ours is None or (outcome.verdict == UNTESTABLE and claim.band is not None),
    )


def _range(band: tuple[float, float] | None, unit: str) -> str:
    if band is None:
        return ""
    low, high = (f"{end:.3g}" for end in band)
    if band[1] == math.inf:
        return f"over {low}{unit}"
    return f"{low}{formats.DASH}{high}{unit}" if band[0] else f"under {high}{unit}"


def _test(results: ResultSet, claim: Claim) -> Iterator[Outcome]:
    """One outcome, or one for each point of a sweep that the claim leaves open."""
    setups = claim.configs + claim.against
    found = {
        (setup, workload): [cell for cell in results.find(setup, workload) if _has(results, cell, claim)]
        for setup in setups
        for workload in claim.workloads
    }
    workloads = [workload for workload in claim.workloads if all(found[setup, workload] for setup in setups)]
    if any(cell.emulated for cells in found.values() for cell in cells):
        yield Outcome(UNTESTABLE, "the VMs were emulated")
    elif not workloads:
        yield Outcome(UNTESTABLE, _why_absent(results, claim))
    else:
        grid = [found[setup, workload] for setup in setups for workload in workloads]
        for point in max(grid, key=len):
            cells = [[cell for cell in offers if cell.fits(point.swept)] for offers in grid]
            if all(len(offers) == 1 for offers in cells):
                outcome = _judge(claim, [offers[0] for offers in cells], workloads)
            else:
                outcome = Outcome(UNTESTABLE, "the run's sweeps do not line up")
            rest = {name: value for name, value in point.swept.items() if name not in claim.params}
            yield Outcome(outcome.verdict, outcome.reason, outcome.ours, formats.settings(rest))


def _has(results: ResultSet, cell: CellResult, claim: Claim) -> bool:
    return all(results.value_in(cell, name) == value for name, value in claim.params.items()) and all(
        isinstance(value := results.value_in(cell, name), int | float) and value >= least
        for name, least in claim.at_least.items()
    )


def _why_absent(results: ResultSet, claim: Claim) -> str:
    setups = claim.configs + claim.against
    for part in (part for folder in results.folders for part in folder.run.skipped):
        if (part.config in setups or f"{part.config}/none" in setups) and part.workload in (
            None,
            *claim.workloads,
        ):
            return f"{part.config}: {part.reason}"
    present = {cell.setup for cell in results.cells}
    if absent := [setup for setup in setups if setup not in present]:
        return f"needs {claim.needs}" if claim.needs else f"this run lacks {', '.join(absent)}"
    settings = [formats.settings(claim.params)] if claim.params else []
    settings += [f"{name}={least:g} or more" for name, least in claim.at_least.items()]
    return f"this run lacks {' or '.join(claim.workloads)}" + (
        f" with {', '.join(settings)}" if settings else ""
    )


def _judge(claim: Claim, cells: list[CellResult], workloads: list[str]) -> Outcome:
    quantity, cut = QUANTITIES[claim.quantity], len(claim.configs) * len(workloads)
    readings = []
    for block in blocks(cells):
        values = [value for sample in block if (value := quantity.read(sample)) is not None]
        if len(values) < len(block):
            unknown = next(sample for sample in block if quantity.read(sample) is None)
            return Outcome(UNTESTABLE, quantity.absence(unknown))
        readings.append(values)
    if not readings:
        return Outcome(UNTESTABLE, "no block has a valid trial of each configuration")
    if claim.against:
        ours = _ratio([(fmean(values[:cut]), fmean(values[cut:])) for values in readings])
    else:
        ours = intervals.bounded([fmean(values) for values in readings])
    if ours is None:
        return Outcome(UNTESTABLE, "no ratio: its divisor is zero")
    remarks = [f"on {', '.join(workloads)} only"] if workloads != claim.workloads else []
    remarks += dict.fromkeys(mark for cell in cells for mark in cell.proof_marks)
    remarks += dict.fromkeys(note for cell in cells for sample in cell.valid for note in sample.trial.notes)
    verdict, doubt = _verdict(ours, claim.band)
    return Outcome(verdict, "; ".join(filter(None, [doubt, *remarks])), ours)


def _ratio(pairs: list[tuple[float, float]]) -> Estimate | None:
    """A counter may well be zero, which has no logarithm. The mean is then arithmetic."""
    if not all(divisor for _, divisor in pairs):
        return None
    return intervals.ratio(pairs) or intervals.bounded([value / divisor for value, divisor in pairs])


def _verdict(ours: Estimate, band: tuple[float, float] | None) -> tuple[str, str]:
    if band is None:
        return UNTESTABLE, "the paper's text gives no number"
    if ours.low is None or ours.high is None:
        return UNTESTABLE, "one trial gives no interval"
    if band[0] <= ours.low and ours.high <= band[1]:
        return AGREES, ""
    return (DIFFERS, "") if ours.high < band[0] or ours.low > band[1] else (UNTESTABLE, "too noisy to tell")
