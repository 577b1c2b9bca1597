"""Combines results folders. Their trials are pooled only if they were measured under the same conditions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tollgate_analysis import folder as folders
from tollgate_analysis.cells import CellResult, Sample, group
from tollgate_analysis.conditions import differences
from tollgate_analysis.errors import ResultsError
from tollgate_analysis.folder import Folder
from tollgate_analysis.quantities import OVER_TIME
from tollgate_analysis.records import Value
from tollgate_analysis.view import View


@dataclass(frozen=True)
class ResultSet:
    """Folders whose trials are pooled."""

    name: str  # empty where a study has one set
    folders: list[Folder]
    measured: list[CellResult]
    cells: list[CellResult]  # those of them that the user chose to see

    @cached_property
    def parameters(self) -> dict[str, list[Value]]:
        return {name: values for folder in self.folders for name, values in folder.run.parameters.items()}

    @cached_property
    def _by_setup(self) -> dict[tuple[str, str], list[CellResult]]:
        index = defaultdict(list)
        for cell in self.measured:
            index[cell.setup, cell.first.workload].append(cell)
        return index

    def find(self, setup: str, workload: str) -> list[CellResult]:
        """The cells of platform/defence on a workload: one for each point of a sweep."""
        return self._by_setup.get((setup, workload), [])

    def value_in(self, cell: CellResult, name: str) -> Value | None:
        """A parameter's value, also where it was left at its default."""
        values = self.parameters.get(name, [])
        return cell.params.get(name, values[0] if len(values) == 1 else None)

    def sibling(self, cell: CellResult, setup: str) -> CellResult | None:
        """The cell that differs from `cell` in its platform/defence alone."""
        found = [other for other in self.find(setup, cell.first.workload) if other.fits(cell.params)]
        return found[0] if len(found) == 1 else None


@dataclass(frozen=True)
class Study:
    sets: list[ResultSet]
    view: View

    @cached_property
    def folders(self) -> list[Folder]:
        return [folder for results in self.sets for folder in results.folders]

    @cached_property
    def cells(self) -> list[CellResult]:
        return [cell for results in self.sets for cell in results.cells]


def read(path: str | Path) -> Folder:
    """A folder with only the time series that a report can draw."""
    return folders.load(path, lambda series: (series.role, series.metric) in OVER_TIME)


def load(paths: Iterable[str | Path], view: View | None = None, every_series: bool = False) -> Study:
    """Reads the folders that a user names, and refuses them if they hold no trial."""
    given = [folders.load(path) if every_series else read(path) for path in paths]
    if not any(folder.trials for folder in given):
        names = ", ".join(str(folder.path) for folder in given) or "the list of folders"
        raise ResultsError(
            f"{names} holds no finished trial: the run ended before its first one.\n"
            "  Go on with `tollgate run --resume`, or repeat the run."
        )
    return of(given, view)


def of(given: list[Folder], view: View | None = None) -> Study:
    view = view or View()
    seen: dict[tuple[str, str, str], Folder] = {}
    for folder in given:
        key = (folder.run.started, folder.run.id, folder.run.shard or "")
        if key in seen:
            raise ResultsError(
                f"{seen[key].path} and {folder.path} hold the same run, whose trials would count twice. "
                "Name it once."
            )
        seen[key] = folder
    pools: list[list[Folder]] = []
    for _, stored in sorted(seen.items()):
        folder = _with_whole_plan(stored, given)
        for pool in pools:
            if not any(differences(folder, member) for member in pool):
                pool.append(folder)
                break
        else:
            pools.append([folder])
    sets = [_result_set(f"set {n}" if len(pools) > 1 else "", pool, view) for n, pool in enumerate(pools, 1)]
    parameters = {name for results in sets for name in results.parameters}
    view.check([cell for results in sets for cell in results.measured], parameters)
    return Study(sets, view)


def _with_whole_plan(folder: Folder, given: list[Folder]) -> Folder:
    """Gives a shard the parameters and inputs of all shards, since it may list only those that it used."""
    if not folder.run.shard:
        return folder
    shards = [other.run for other in given if other.run.id == folder.run.id]
    parameters: dict[str, list[Value]] = {}
    inputs: dict[str, str] = {}
    for run in sorted(shards, key=lambda run: run.shard or ""):
        inputs |= run.inputs
        for name, values in run.parameters.items():
            parameters[name] = list(dict.fromkeys(parameters.get(name, []) + values))
    whole = {"parameters": parameters, "inputs": inputs | folder.run.inputs}
    return replace(folder, run=folder.run.model_copy(update=whole))


def _result_set(name: str, pool: list[Folder], view: View) -> ResultSet:
    samples = [Sample(trial, index) for index, folder in enumerate(pool) for trial in folder.trials]
    sweeps = {key for folder in pool for key, values in folder.run.parameters.items() if len(values) > 1}
    cells = group(samples, name, sweeps, view.labels)
    for key in sorted(sweeps):
        _place_defaults(
            cells, key, {value for folder in pool for value in folder.run.parameters.get(key, [])}
        )
    cells.sort(key=_order)
    results = ResultSet(name, pool, cells, view.chosen(cells))
    for cell in cells:
        if len({sample.trial.accelerator for sample in cell.samples}) > 1:
            raise ResultsError(
                f"{pool[0].path}: {cell.name} ran partly under KVM and partly emulated, and the two "
                "cannot be pooled.\n  Repeat the run with `tollgate run --from`."
            )
        if cell.first.kind == "baseline" and cell.first.accelerator == "kvm" and not cell.baseline:
            cell.baseline = results.sibling(cell, "container/none")
            cell.is_reference = not cell.baseline
    if view.against:
        _take_ratios_to(view.against, results)
    return results


def _take_ratios_to(config: str, results: ResultSet) -> None:
    setup = next((cell.setup for cell in results.measured if cell.is_named(config)), "")
    for cell in results.measured:
        cell.is_reference = cell.setup == setup
        other = None if cell.is_reference else results.sibling(cell, setup)
        cell.baseline = other if other and other.emulated == cell.emulated else None


def _place_defaults(cells: list[CellResult], name: str, values: set[Value]) -> None:
    """If a suite sets a parameter in only some experiments, the others' default is a point of its sweep."""
    setting = [cell for cell in cells if name in cell.swept]
    unset = values - {cell.swept[name] for cell in setting}
    default = unset.pop() if len(unset) == 1 else "default"
    # A parameter of a baseline affects every cell of that workload; any other only those of its defence.
    affected = {
        (cell.first.workload, None if cell.first.kind == "baseline" else cell.first.defence)
        for cell in setting
    }
    for cell in cells:
        if affected & {(cell.first.workload, None), (cell.first.workload, cell.first.defence)}:
            cell.swept.setdefault(name, default)


def _order(cell: CellResult) -> tuple[object, ...]:
    """Independent of the shuffle: by workload, then platform, with each baseline before its defences."""
    trial = cell.first
    point = [(name, isinstance(value, str), value) for name, value in sorted(cell.swept.items())]
    kind = ("baseline", "control", "defence").index(trial.kind)
    return (
        trial.workload,
        cell.emulated,
        trial.platform,
        kind,
        "/" in trial.config,
        cell.name,
        point,
        trial.cell,
    )
