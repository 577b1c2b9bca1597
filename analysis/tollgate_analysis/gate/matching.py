"""Finds what to compare with what: across two runs, or between two configurations of one."""

from collections import defaultdict
from pathlib import Path

from tollgate_analysis import caveats, completeness, folder, study
from tollgate_analysis.cells import CellResult
from tollgate_analysis.conditions import differences
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.gate.changes import UNCLEAR, Change, judge, judge_added
from tollgate_analysis.gate.comparison import Comparison
from tollgate_analysis.records import Value
from tollgate_analysis.study import Study
from tollgate_analysis.view import View

RISK = 0.05  # the chance of any false regression, over all comparisons together

_Key = tuple[str, str, tuple[tuple[str, Value | None], ...]]
Match = tuple[CellResult | None, CellResult | None]


def compare(old: str | Path, new: str | Path, threshold: float = 0.05) -> Comparison:
    return between(_load(old), _load(new), threshold)


def compare_configs(path: str | Path, old: str, new: str, threshold: float = 0.05) -> Comparison:
    return within(_load(path, View(configs=(old, new))), old, new, threshold)


def _load(path: str | Path, view: View | None = None) -> Study:
    """One run: its folder, or a folder that holds its shards. A run without a trial is just unfinished."""
    path = Path(path)
    inner = [] if (path / "run.json").exists() else sorted(path.glob("*/run.json"))
    runs = [folder.load_run(file.parent) for file in inner]
    sharded = all(run.shard for run in runs) and len({run.id for run in runs}) == 1
    return study.of([study.read(file.parent) for file in inner] if sharded else [study.read(path)], view)


def between(old: Study, new: Study, threshold: float) -> Comparison:
    """Each cost is a ratio to its own run's baseline, so a slower or busier machine cancels out."""
    matches = match(old, new)
    shared = [(before, after) for before, after in matches if before and after]
    changes = [judge(*pair, threshold, RISK / len(shared), paired=False) for pair in shared]
    old_gaps, new_gaps = (completeness.gaps(each.folders) for each in (old, new))
    skipped = {(part.config, part.workload): part.reason for each in new.folders for part in each.run.skipped}
    unmatched = []
    for before, after in matches:
        if after and not before:
            added = judge_added(after)
            if old_gaps:
                added = added.at_best(UNCLEAR, "the old run is incomplete, and lacks it")
            if added.remarks:
                changes.append(added)
            else:
                unmatched.append(f"{after.where}: only in the new run")
        elif before and not after:
            config = before.first.config
            if reason := skipped.get((config, before.first.workload), skipped.get((config, None))):
                changes.append(Change(before, None, UNCLEAR, (f"the new run skipped it: {reason}",)))
            else:
                unmatched.append(f"{before.where}: only in the old run")
    unchecked = [f"New run: {gap}" for gap in new_gaps]
    if not shared:
        unchecked.append("The runs have no defence and workload in common. Run both with the same arguments.")
    warnings = [f"Old run: {line}" for line in old_gaps + caveats.everything(old)]
    warnings += [f"New run: {line}" for line in caveats.everything(new)]
    return Comparison(
        threshold, changes, unchecked, unmatched, warnings, differences(old.folders[0], new.folders[0])
    )


def within(run: Study, old: str, new: str, threshold: float) -> Comparison:
    """Two configurations of one run, whose trials are paired by block."""
    pairs, changes = [], []
    for results in run.sets:
        before, after = ([cell for cell in results.cells if cell.is_named(name)] for name in (old, new))
        if before and before == after:
            raise ResultsError(f"{old} and {new} are the same configuration. Name two different ones.")
        found = [
            (theirs, ours)
            for ours in after
            for theirs in before
            if theirs.first.workload == ours.first.workload and theirs.fits(ours.params)
        ]
        pairs += found
        matched = {cell for pair in found for cell in pair}
        changes += [
            Change(c, None, UNCLEAR, (f"{new} was not measured there",)) for c in before if c not in matched
        ]
        changes += [
            Change(None, c, UNCLEAR, (f"{old} was not measured there",)) for c in after if c not in matched
        ]
    changes += [judge(*pair, threshold, RISK / len(pairs), paired=True) for pair in pairs]
    return Comparison(threshold, changes, completeness.gaps(run.folders), [], caveats.everything(run), None)


def match(old: Study, new: Study) -> list[Match]:
    """Each cell that has a cost, beside its counterpart in the other run, if there is one."""
    # Match on swept parameters only. A change to any other parameter is what the gate has to judge.
    swept: dict[tuple[str, str], set[str]] = defaultdict(set)
    for cell in old.cells + new.cells:
        swept[cell.setup, cell.first.workload].update(cell.swept)
    before, after = _keyed(old, swept), _keyed(new, swept)
    return [(before.get(key), after.get(key)) for key in before | after]


def _keyed(run: Study, swept: dict[tuple[str, str], set[str]]) -> dict[_Key, CellResult]:
    keyed = {}
    for results in run.sets:
        for cell in results.cells:
            if cell.has_cost:
                names = sorted(swept[cell.setup, cell.first.workload])
                point = tuple((name, results.value_in(cell, name)) for name in names)
                keyed[cell.setup, cell.first.workload, point] = cell
    return keyed
