"""Whether results hold everything that their run planned to measure."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tollgate_analysis import formats
from tollgate_analysis.folder import Folder


def gaps(folders: list[Folder]) -> list[str]:
    """One sentence for each run that is unfinished or lacks shards."""
    found = []
    for folder in folders:
        if lacking := _lacking(folder):
            name = " ".join(filter(None, [folder.run.id, folder.run.shard]))
            found.append(f"{f'Run {name}' if len(folders) > 1 else 'The run'} is unfinished: {lacking}.")
    return found + list(_missing_shards(folders))


def _lacking(folder: Folder) -> str:
    run = folder.run
    if not folder.trials:
        return "it ended before its first trial did"
    stored = {(trial.cell, trial.trial) for trial in folder.trials}
    cells = {cell for cell, _ in stored} | set(run.planned or ())
    planned = {(cell, block) for cell in cells for block in range(1, run.trials + 1)}
    if run.planned is None and (absent := list(dict.fromkeys(_never_reached(folder)))):
        return f"it has no trial of {formats.some(absent)}"
    if planned - stored:
        return f"it has {len(planned & stored):,} of its {formats.count(len(planned), 'planned trial')}"
    if run.request.get("precision") and not run.precision:
        return "it ended while --precision was adding blocks"
    return ""


def _never_reached(folder: Folder) -> Iterator[str]:
    """Format 1 does not list its cells, but it names its configurations, workloads and swept values."""
    run, trials = folder.run, folder.trials
    if run.shard:
        return  # those names are the whole plan's, and a shard measures only some of them
    measured: dict[str, set[str]] = defaultdict(set)
    for trial in trials:
        measured[trial.config].add(trial.workload)
    skipped = {part.config for part in run.skipped}
    yield from (config for config in run.links if config not in measured and config not in skipped)
    references = {cell for trial in trials for cell in (trial.baseline, trial.control) if cell}
    yield from sorted(references - {trial.cell for trial in trials})
    if run.suite:
        return  # its experiments need not share workloads or parameters
    requested = run.request.get("workloads")
    workloads = {trial.workload for trial in trials} | set(
        map(str, requested) if isinstance(requested, list) else ()
    )
    for config, present in measured.items():
        yield from (f"{config} on {workload}" for workload in sorted(workloads - present))
    yield from _missing_points(folder)


def _missing_points(folder: Folder) -> Iterator[str]:
    """A sweep measures every combination of the values that bear on a configuration and workload."""
    swept = {name: values for name, values in folder.run.parameters.items() if len(values) > 1}
    points = defaultdict(set)
    for trial in folder.trials:
        if trial.kind != "control":  # a control exists only where a defence changes the link
            point = tuple((name, trial.params[name]) for name in swept if name in trial.params)
            points[trial.config, trial.workload].add(point)
    for (config, workload), present in points.items():
        names = [name for name, _ in next(iter(present))]
        for values in itertools.product(*(swept[name] for name in names)):
            if (point := tuple(zip(names, values, strict=True))) not in present:
                yield f"{config} on {workload} with {formats.settings(dict(point))}"


def _missing_shards(folders: Iterable[Folder]) -> Iterator[str]:
    shards: dict[tuple[str, str], set[str]] = defaultdict(set)
    for folder in folders:
        if folder.run.shard:
            index, _, total = folder.run.shard.partition("/")
            shards[folder.run.id, total].add(index)
    for (run, total), present in shards.items():
        if str(len(present)) != total:
            verb = "is" if len(present) == 1 else "are"
            yield f"Run {run} is incomplete: only {len(present)} of its {total} shards {verb} here."
