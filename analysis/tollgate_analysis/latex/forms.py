"""The narrow form of each table: a few columns, groups of rows, and caveats as footnotes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tollgate_analysis import capacity, costs, formats, protection
from tollgate_analysis.cells import EFFICACY, CellResult
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.table import Row, Table


@dataclass(frozen=True)
class Number:
    value: float
    unit: str = "1"
    low: float | None = None
    high: float | None = None
    interval: Literal["range", "margin"] | None = None  # shown as "low-high", as "± half", or not at all
    uncertain: bool = False


@dataclass(frozen=True)
class Line:
    group: str
    entries: dict[str, str | int | Number | None]  # by heading; the first is text
    footnotes: Sequence[str] = ()


@dataclass(frozen=True)
class Form:
    lines: list[Line]
    note: str = ""


def of(table: Table) -> dict[str, Form]:
    forms = {
        name: Form([line for row in table.rows for line in lines(row)], note or table.note)
        for name, (source, lines, note) in _FORMS.items()
        if source == table.name
    }
    if table.folded().rows:
        forms[table.name] = Form(forms[table.name].lines, f"{table.note} {table.fold}.")
    return {name: form for name, form in forms.items() if form.lines or name == table.name}


def _number(
    row: Row, name: str, unit: str = "1", interval: Literal["range", "margin"] | None = None, scale: float = 1
) -> Number | None:
    fields = (row.data.get(f"{name}{end}") for end in ("", "_low", "_high"))
    value, low, high = (None if field is None else float(field) * scale for field in fields)
    if value is None:
        return None
    is_ratio = unit == "1" and interval == "range"
    return Number(
        value, unit, low, high, interval, is_ratio and costs.is_uncertain(Estimate(value, low, high, 0))
    )


def _count(row: Row, name: str) -> int | None:
    return value if isinstance(value := row.data[name], int) else None


def _cell(row: Row) -> CellResult:
    assert row.cell
    return row.cell


def _workload(cell: CellResult) -> str:
    return ", ".join(filter(None, [cell.workload, "emulated" if cell.emulated else "", cell.set_name]))


def _configuration(cell: CellResult) -> str:
    return ", ".join(filter(None, [cell.name, cell.point]))


def _whole_name(cell: CellResult) -> str:
    return f"{_configuration(cell)} on {_workload(cell)}"


def _marks(cell: CellResult) -> list[str]:
    notes = [f"{mark}: {protection.MARKS[mark]}" for mark in cell.proof_marks]
    if cell.failed_proofs:
        notes.append(
            f"the proof failed in {cell.failed_proofs} of {formats.count(len(cell.samples), 'trial')}"
        )
    if cell.unusual_baseline:
        notes.append(f"ratio to {cell.unusual_baseline}")
    return notes


def _costs(row: Row) -> Iterator[Line]:
    cell = _cell(row)
    notes = _marks(cell) + list(row.warnings)
    if row.data["verdict"] not in (costs.WORSE, costs.BETTER, costs.SAME, "baseline"):
        notes.append(str(row.data["verdict"]))
    if cell.valid and (invalid := len(cell.samples) - len(cell.valid)):
        notes.append(f"{formats.count(invalid, 'invalid trial')} left out")
    metric = formats.metric(cell.first.headline) + (
        "" if cell.first.higher_is_better else " (lower is better)"
    )
    entries: dict[str, str | int | Number | None] = {
        "": _configuration(cell),
        "Value": _number(row, "value", cell.unit),
        "Ratio": _number(row, "ratio", interval="range"),
        "Added CPU": _number(row, "added_cpu", str(row.data["cpu_unit"]), "margin"),
    }
    yield Line(f"{_workload(cell)}: {metric}", entries, notes)


def _capacity(row: Row) -> Iterator[Line]:
    cell = _cell(row)
    name, unit = ("bits_per_core", "bit/s") if cell.unit == "bit/s" else ("requests_per_core", "1/s")
    numbers = {
        "Cores": _number(row, "cores"),
        "Per core": _number(row, name, unit, "range"),
        "Memory": _number(row, "memory", "B"),
    }
    if any(numbers.values()):
        yield Line(_workload(cell), {"": _configuration(cell), **numbers}, _marks(cell) + list(row.warnings))


def _proofs(row: Row) -> Iterator[Line]:
    cell = _cell(row)
    entries: dict[str, str | int | Number | None] = {
        "": _configuration(cell),
        "Proof": protection.status(cell),
        "Block": _count(row, "rules_blocking"),
        "Alert": _count(row, "rules_alerting"),
        "Can fire": _count(row, "rules_applicable"),
    }
    notes = [protection.summary(cell), *protection.idle_rules(cell.rules)]
    if cell.rules and cell.rules.blocking is None:
        notes.append("the count of rules that can fire ignores their direction")
    yield Line(_workload(cell), entries, notes)


def _hits(row: Row) -> Iterator[Line]:
    rule = f"{row.data['sid']} {row.data['message']}"
    entries = {"Rule": rule, "Alerts": _count(row, "alerts"), "Drops": _count(row, "drops")}
    yield Line(_whole_name(_cell(row)), dict(entries), _marks(_cell(row)))


def _ratios(titles: dict[str, str]) -> Callable[[Row], Iterator[Line]]:
    """For a table with several ratios in a row, which become one line each."""

    def lines(row: Row) -> Iterator[Line]:
        cell = _cell(row)
        group = _whole_name(cell) + (f": {row.data['verdict']}" if "verdict" in row.data else "")
        for name, title in titles.items():
            if ratio := _number(row, name, interval="range"):
                yield Line(group, {"": title, "Ratio": ratio}, _marks(cell))

    return lines


def _efficacy(row: Row) -> Iterator[Line]:
    cell = _cell(row)
    titles = {EFFICACY: "All markers", "clean_share": "Clean traffic delivered"}
    for name in row.data:
        if f"{name}_low" in row.data and (share := _number(row, name, "%", "range", scale=100)):
            title = titles.get(name, formats.metric(name.removeprefix("stopped_")))
            yield Line(_whole_name(cell), {"": title, "Share": share}, _marks(cell))


def _invalid(row: Row) -> Iterator[Line]:
    yield Line(_whole_name(_cell(row)), {"Reason": str(row.data["reason"]), "Trial": _count(row, "trial")})


def _skipped(row: Row) -> Iterator[Line]:
    yield Line(row.shown["Configuration"], {name: row.shown[name] for name in ("Workload", "Reason")})


def _claims(row: Row) -> Iterator[Line]:
    if row.folded:
        return
    paper = _number(row, "paper_ratio")
    notes = [] if paper else [f"the paper says: {row.shown['Paper']}"]
    ours = _number(row, "ours", "1" if row.data["unit"] == "ratio" else "", "range")
    claim = row.shown["Claim"] + ("" if row.data["unit"] == "ratio" else f" ({row.data['unit']})")
    entries = {"Claim": claim, "Paper": paper, "Ours": ours}
    group = ", ".join(filter(None, [row.shown["Verdict"].capitalize(), row.shown["Set"]]))
    remarks = filter(None, row.shown["Remark"].split("; "))
    notes += [f"{each}: {protection.MARKS[each]}" if each in protection.MARKS else each for each in remarks]
    yield Line(group, dict(entries), notes)


def _provenance(row: Row) -> Iterator[Line]:
    group = ", ".join(filter(None, [row.shown["Set"], row.shown["Run"]]))
    yield Line(group, {name: row.shown[name] for name in ("Item", "Value")})


_STEPS = {
    "link": "Link settings",
    "hook": "Hook",
    "matching": "Matching",
    "hook_and_matching": "Hook and matching",
    "total": "Total",
}
_CHAIN = {"ratio": "Measured", "predicted": "Predicted", "excess": "Measured over predicted"}
_COSTS_NOTE = (
    "Geometric means. Ratios are paired by block. Added CPU is the whole testbed's, with its 95% margin."
)

# By file name: the table that it comes from, the lines for each of its rows, and a note in place of its own.
_FORMS: dict[str, tuple[str, Callable[[Row], Iterator[Line]], str]] = {
    "costs": ("costs", _costs, _COSTS_NOTE),
    "capacity": ("costs", _capacity, capacity.NOTE),
    "proofs": ("proofs", _proofs, "The numbers count rules: those that block, only alert, and can fire."),
    "hits": ("hits", _hits, ""),
    "split": ("split", _ratios(_STEPS), ""),
    "chains": ("chains", _ratios(_CHAIN), ""),
    "efficacy": ("efficacy", _efficacy, ""),
    "invalid": ("invalid", _invalid, ""),
    "skipped": ("skipped", _skipped, ""),
    "claims": ("claims", _claims, ""),
    "provenance": ("provenance", _provenance, ""),
}
