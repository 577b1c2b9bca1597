"""What a reader has to know before quoting a figure, as sentences."""

from collections import Counter, defaultdict

from tollgate_analysis import costs, formats, protection
from tollgate_analysis.cells import CellResult
from tollgate_analysis.conditions import differences
from tollgate_analysis.costs import Cost
from tollgate_analysis.study import Study


def everything(study: Study) -> list[str]:
    return of_runs(study) + of_cells(costs.costs(study)) + of_trials(study)


def of_cells(found: list[Cost]) -> list[str]:
    """Each warning once, with the configurations that it is about."""
    notes: dict[str, list[CellResult]] = defaultdict(list)
    for cost in found:
        marks = [f"{mark}, which means that {protection.MARKS[mark]}" for mark in cost.cell.proof_marks]
        for note in marks + cost.warnings:
            notes[note].append(cost.cell)
    totals = Counter(cost.cell.workload for cost in found)
    return [f"{_scope(cells, totals)}: {note}" for note, cells in notes.items()]


def _scope(cells: list[CellResult], totals: Counter[str]) -> str:
    """Names the cells as briefly as it can. `totals` counts the report's cells by workload."""
    counts = Counter(cell.workload for cell in cells)
    if counts == totals:
        return "All"
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for cell in cells:
        names[cell.workload][cell.name] = None
    workloads: dict[str, list[str]] = defaultdict(list)
    for workload, each in names.items():
        workloads["All" if counts[workload] == totals[workload] else ", ".join(each)].append(workload)
    return "; ".join(
        each if len(shared) == len(totals) else f"{each} on {', '.join(shared)}"
        for each, shared in workloads.items()
    )


def of_trials(study: Study) -> list[str]:
    return [
        f"{cell.where}: {n} of {formats.count(len(cell.samples), 'trial')} invalid and left out: {fault}"
        for cell in study.cells
        for fault, n in Counter(sample.fault for sample in cell.samples if sample.fault).items()
    ]


def of_runs(study: Study) -> list[str]:
    lines = []
    if any(cell.emulated for cell in study.cells):
        lines.append("Emulated: VMs ran without KVM. Their figures say nothing about real VMs or containers.")
    first = study.sets[0]
    for results in study.sets[1:]:
        causes = {
            found.what: None for member in first.folders for found in differences(member, results.folders[0])
        }
        lines.append(f"Not pooled: {results.name} differs from {first.name} in {', '.join(causes)}.")
    lines += [
        f"{results.name or 'This report'} pools {len(results.folders)} folders "
        "with the same host, kit, rules and settings."
        for results in study.sets
        if len(results.folders) > 1
    ]
    for folder in study.folders:
        if folder.torn:
            lines.append(
                f"Run {folder.run.id}: the last line of trials.jsonl was cut short; that trial is lost."
            )
        if folder.run.precision:
            lines.append(f"Precision: {folder.run.precision}")
    return lines
